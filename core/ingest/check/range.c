#include "core/ingest/check/range.h"

#include "core/table/calendar.h"
#include "core/table/value.h"

/* Past every value of 38 digits, and within an int128. */
#define BEYOND_ALL_VALUES 1.5e38L

bool scalar_parse(struct bytes text, struct type type, union scalar *value)
{
    struct notation notation = notation_of('.', 0, NULL);
    struct reading reading = {.type = type, .declared = true, .style = notation.styles[0]};
    value->whole = 0;
    return value_parse(text, &reading, &notation, value) == VALUE_READ;
}

static long double round_inwards(long double value, bool is_min)
{
    value = is_min ? ceill(value) : floorl(value);
    return MAX(MIN(value, BEYOND_ALL_VALUES), -BEYOND_ALL_VALUES);
}

/* A bound need not be a value of the type: 0.5 or 1e30 is a fair one for an INTEGER. */
static bool whole_bound_parse(struct bytes text, uint8_t scale, bool is_min, int128 *whole)
{
    union scalar value;
    if (scalar_parse(text, (struct type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, .scale = scale}, &value))
        *whole = value.whole;
    else if (scalar_parse(text, (struct type){.id = TYPE_DOUBLE}, &value) && !isnan(value.real))
        *whole = (int128)round_inwards(value.real * powl(10, scale), is_min);
    else
        return false;
    return true;
}

static bool bound_parse(struct bytes text, struct type type, bool is_min, struct bound *bound)
{
    union scalar value;
    switch (type.id) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        if (!scalar_parse(text, type, &value))
            return false;
        bound->real = type.id == TYPE_FLOAT ? value.single : value.real;
        return !isnan(bound->real);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
        if (!scalar_parse(text, (struct type){.id = TYPE_TIMESTAMP}, &value))
            return false;
        bound->whole = (int128)(int64_t)value.words[0] * (type.nanoseconds ? 1000 : 1);
        if (type.id == TYPE_DATE)
            bound->whole =
                (int128)round_inwards((long double)bound->whole / MICROS_PER_DAY, is_min);
        return true;
    case TYPE_BOOLEAN:
    case TYPE_TIME:
        if (!scalar_parse(text, type, &value))
            return false;
        bound->whole = value.whole;
        return true;
    default:
        return whole_bound_parse(text, type.scale, is_min, &bound->whole);
    }
}

/* Returns the bound that cannot be read, or NULL. */
static const char *bounds_parse(struct rule *rule, struct type type)
{
    const struct range_check *range = rule->range;
    rule->compared = type;
    rule->min = (struct bound){(int128)-BEYOND_ALL_VALUES, -INFINITY};
    rule->max = (struct bound){(int128)BEYOND_ALL_VALUES, INFINITY};
    if (range->min && !bound_parse(bytes_of(range->min), type, true, &rule->min))
        return range->min;
    if (range->max && !bound_parse(bytes_of(range->max), type, false, &rule->max))
        return range->max;
    return NULL;
}

int range_bind(struct rule *rule, struct error *err)
{
    bool text = type_is_text(rule->type);
    const char *bad = bounds_parse(rule, text ? (struct type){.id = TYPE_DOUBLE} : rule->type);
    if (bad && text && !bounds_parse(rule, (struct type){.id = TYPE_TIMESTAMP}))
        return 0;
    if (!bad)
        return 0;
    return error_set(err, ERROR_DATA, "column %s is %s, which cannot be compared with %s",
                     quoted_text(bytes_of(rule->column)).text, type_name(rule->type).text,
                     quoted_text(bytes_of(bad)).text);
}

/* Written so that NaN is outside every range. */
#define FIND_OUTSIDE(value_type, member)                                               \
    for (uint32_t i = 0; i < count; i++) {                                             \
        value_type value = ((const value_type *)column->values)[first + i];            \
        if (!(value >= min.member && value <= max.member) && column->valid[first + i]) \
            offenders[found++] = i;                                                    \
    }

size_t range_apply(const struct rule *rule, const struct column *column, size_t first, size_t count,
                   uint32_t *offenders)
{
    const struct bound min = rule->min, max = rule->max;
    size_t width = type_width(column->type), found = 0;
    if (column->type.id == TYPE_FLOAT) {
        FIND_OUTSIDE(float, real)
    } else if (column->type.id == TYPE_DOUBLE) {
        FIND_OUTSIDE(double, real)
    } else if (column->type.id == TYPE_UBIGINT) {
        FIND_OUTSIDE(uint64_t, whole)
    } else if (width == sizeof(uint8_t)) {
        FIND_OUTSIDE(uint8_t, whole)
    } else if (width == sizeof(int32_t)) {
        FIND_OUTSIDE(int32_t, whole)
    } else if (width == sizeof(int64_t)) {
        FIND_OUTSIDE(int64_t, whole)
    } else {
        FIND_OUTSIDE(int128, whole)
    }
    return found;
}

bool range_holds_text(const struct rule *rule, struct bytes text)
{
    union scalar value;
    struct column column = {.type = rule->compared, .valid = &(uint8_t){1}, .values = &value};
    uint32_t offender;
    return scalar_parse(text, rule->compared, &value) &&
           range_apply(rule, &column, 0, 1, &offender) == 0;
}
