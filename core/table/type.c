#include "core/table/type.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

/* The first name of a type is the one that is printed. */
static const struct {
    const char *name;
    struct type type;
} type_names[] = {
    {"STRING", {.id = TYPE_STRING}},
    {"VARCHAR", {.id = TYPE_STRING}},
    {"BOOLEAN", {.id = TYPE_BOOLEAN}},
    {"INTEGER", {.id = TYPE_INTEGER}},
    {"INT", {.id = TYPE_INTEGER}},
    {"BIGINT", {.id = TYPE_BIGINT}},
    {"LONG", {.id = TYPE_BIGINT}},
    {"FLOAT", {.id = TYPE_FLOAT}},
    {"DOUBLE", {.id = TYPE_DOUBLE}},
    {"DATE", {.id = TYPE_DATE}},
    {"TIMESTAMP", {.id = TYPE_TIMESTAMP}},
    {"TIMESTAMPTZ", {.id = TYPE_TIMESTAMP, .utc = true}},
    {"TIMESTAMP_NS", {.id = TYPE_TIMESTAMP, .nanoseconds = true}},
    {"TIMESTAMPTZ_NS", {.id = TYPE_TIMESTAMP, .utc = true, .nanoseconds = true}},
    {"BINARY", {.id = TYPE_BINARY}},
    {"UBIGINT", {.id = TYPE_UBIGINT}},
    {"TIME", {.id = TYPE_TIME}},
};

size_t type_width(struct type type)
{
    switch (type.id) {
    case TYPE_BOOLEAN:
        return 1;
    case TYPE_STRING:
    case TYPE_BINARY:
    case TYPE_INTEGER:
    case TYPE_FLOAT:
    case TYPE_DATE:
        return 4;
    case TYPE_DECIMAL:
        return type.precision > DECIMAL_DIGITS_IN_64_BITS ? 16 : 8;
    default:
        return 8;
    }
}

bool type_equal(struct type a, struct type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale && a.utc == b.utc &&
           a.nanoseconds == b.nanoseconds;
}

struct short_text type_name(struct type type)
{
    struct short_text out;
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        if (type_equal(type, type_names[i].type)) {
            snprintf(out.text, sizeof out.text, "%s", type_names[i].name);
            return out;
        }
    }
    snprintf(out.text, sizeof out.text, "DECIMAL(%d,%d)", type.precision, type.scale);
    return out;
}

/* Reads `mark` and the number after it, with spaces anywhere around them. */
static bool take_argument(const char **at, char mark, long *number)
{
    const char *next = *at + strspn(*at, " ");
    if (*next != mark)
        return false;
    next += 1 + strspn(next + 1, " ");
    if (!isdigit((unsigned char)*next))
        return false;
    char *end = NULL;
    *number = strtol(next, &end, 10);
    *at = end + strspn(end, " ");
    return true;
}

static int parse_decimal(const char *text, struct type *type, struct error *err)
{
    const char *at = text + strlen("DECIMAL");
    long precision = 0;
    long scale = 0;
    if (take_argument(&at, '(', &precision))
        take_argument(&at, ',', &scale);
    if (strcmp(at, ")") != 0 || precision < 1 || precision > DECIMAL_MAX_DIGITS ||
        scale > precision) {
        error_set(err, ERROR_USAGE, "%s is not a valid DECIMAL", quoted_text(bytes_of(text)).text);
        return error_hint(err,
                          "write \"DECIMAL(p,s)\" in quotes, with p from 1 to %d digits, s of "
                          "them after the point",
                          DECIMAL_MAX_DIGITS);
    }
    *type = (struct type){.id = TYPE_DECIMAL, .precision = precision, .scale = scale};
    return 0;
}

int type_parse(const char *text, struct type *type, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        if (strcasecmp(text, type_names[i].name) == 0) {
            *type = type_names[i].type;
            return 0;
        }
    }
    if (strncasecmp(text, "DECIMAL", strlen("DECIMAL")) == 0)
        return parse_decimal(text, type, err);
    error_set(err, ERROR_USAGE, "unknown type %s", quoted_text(bytes_of(text)).text);
    return error_hint(err, "use BOOLEAN, INTEGER, BIGINT, FLOAT, DOUBLE, DECIMAL(p,s), DATE, "
                           "TIMESTAMP or STRING");
}

void type_put(struct buffer *out, struct type type)
{
    wire_put(out, type.id);
    wire_put(out, type.precision);
    wire_put(out, type.scale);
    wire_put(out, (unsigned)type.utc | (unsigned)type.nanoseconds << 1);
}

struct type type_get(struct wire *in)
{
    uint64_t id = wire_get(in);
    uint64_t precision = wire_get(in);
    uint64_t scale = wire_get(in);
    uint64_t flags = wire_get(in);
    if (id >= TYPE_COUNT || precision > DECIMAL_MAX_DIGITS || scale > precision) {
        in->broken = true;
        return (struct type){0};
    }
    return (struct type){(enum type_id)id, precision, scale, flags & 1, flags >> 1 & 1};
}
