#include "core/ingest/convert/typing.h"

/* A type's bit is 1 << its id. TIMESTAMP's stands for those with no zone. */
enum {
    INTEGER = 1 << TYPE_INTEGER,
    BIGINT = 1 << TYPE_BIGINT,
    EXACT = INTEGER | BIGINT | 1 << TYPE_UBIGINT | 1 << TYPE_DECIMAL,
    REAL = 1 << TYPE_FLOAT | 1 << TYPE_DOUBLE,
    WALL_CLOCK = 1 << TYPE_DATE | 1 << TYPE_TIMESTAMP,
    ZONED = 1 << 12,
    TYPES = (1 << 13) - 1,
    NANOSECONDS = 1 << 13,
    HUGE_INTEGER = 1 << 14, /* above 2^53 */
    HAS_VALUES = 1 << 15,
};
_Static_assert(TYPE_COUNT <= 12, "a new type needs a bit of its own");

struct typing typing_of(struct type type)
{
    static const uint8_t digits[TYPE_COUNT] = {
        [TYPE_INTEGER] = 10, [TYPE_BIGINT] = 19, [TYPE_UBIGINT] = 20};
    return (struct typing){.kinds = (type.utc ? ZONED : 1 << type.id) |
                                    (type.nanoseconds ? NANOSECONDS : 0),
                           .whole_digits = digits[type.id] + type.precision - type.scale,
                           .scale = type.scale};
}

static bool has_huge_integer(const uint64_t *values, size_t rows)
{
    const uint64_t limit = UINT64_C(1) << 53;
    bool found = false;
    for (size_t i = 0; i < rows; i++)
        found |= values[i] + limit > 2 * limit;
    return found;
}

void typing_add(struct typing *typing, struct type type, struct sql_column column, size_t rows)
{
    struct typing more = typing_of(type);
    if (memchr(column.valid, 1, rows))
        more.kinds |= HAS_VALUES;
    if (type.id == TYPE_BIGINT && has_huge_integer(column.values, rows))
        more.kinds |= HUGE_INTEGER;
    *typing = typing_merge(*typing, more);
}

struct typing typing_merge(struct typing a, struct typing b)
{
    if ((a.kinds ^ b.kinds) & HAS_VALUES)
        return a.kinds & HAS_VALUES ? a : b;
    return (struct typing){a.kinds | b.kinds, MAX(a.whole_digits, b.whole_digits),
                           MAX(a.scale, b.scale)};
}

static struct type widest(struct typing typing)
{
    unsigned types = typing.kinds & TYPES;
    unsigned digits = typing.whole_digits + typing.scale;
    if (types == ZONED || (types & 1 << TYPE_TIMESTAMP && !(types & ~WALL_CLOCK)))
        return (struct type){
            .id = TYPE_TIMESTAMP, .utc = types == ZONED, .nanoseconds = typing.kinds & NANOSECONDS};
    if (!(types & (types - 1)) && types != 1 << TYPE_DECIMAL)
        return (struct type){.id = __builtin_ctz(types)};
    if (types == (INTEGER | BIGINT))
        return (struct type){.id = TYPE_BIGINT};
    if (!(types & ~EXACT) && digits <= DECIMAL_MAX_DIGITS)
        return (struct type){.id = TYPE_DECIMAL, .precision = digits, .scale = typing.scale};
    if (!(types & ~(REAL | INTEGER | BIGINT)) && !(typing.kinds & HUGE_INTEGER))
        return (struct type){.id = TYPE_DOUBLE};
    return (struct type){.id = types & 1 << TYPE_BINARY ? TYPE_BINARY : TYPE_STRING};
}

void reading_widen(struct reading *reading, evidence seen, struct typing typing)
{
    if (!(typing.kinds & TYPES))
        return;
    if (reading->declared) {
        if (reading->type.id == TYPE_TIMESTAMP && (typing.kinds & TYPES) == ZONED && !seen)
            reading->type.utc = true;
        return;
    }
    if (evidence_has_value(seen)) {
        struct typing of_text = typing_of(reading->type);
        of_text.kinds |= HAS_VALUES | (evidence_has_huge_integer(seen) ? HUGE_INTEGER : 0);
        typing = typing_merge(typing, of_text);
    }
    reading->type = widest(typing);
    if (type_is_text(reading->type))
        *reading = (struct reading){.type = reading->type, .doubt = reading->doubt};
}
