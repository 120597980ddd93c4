/* Column types, and how their values are held in memory. */
#pragma once

#include "core/base/message.h"
#include "core/base/wire.h"

/* The numbers are stored in manifests: add at the end. */
enum type_id {
    TYPE_STRING,    /* uint32_t code into the column's texts; UTF-8 */
    TYPE_BOOLEAN,   /* uint8_t, 0 or 1 */
    TYPE_INTEGER,   /* int32_t */
    TYPE_BIGINT,    /* int64_t */
    TYPE_FLOAT,     /* float */
    TYPE_DOUBLE,    /* double */
    TYPE_DECIMAL,   /* scaled int64_t up to 18 digits, scaled int128 up to 38 */
    TYPE_DATE,      /* int32_t days since 1970-01-01 */
    TYPE_TIMESTAMP, /* int64_t microseconds, or nanoseconds, since 1970-01-01 */
    /* Only typed inputs, such as Parquet, bring these. */
    TYPE_BINARY,  /* as STRING, any bytes */
    TYPE_UBIGINT, /* uint64_t */
    TYPE_TIME,    /* int64_t microseconds since midnight */
    TYPE_COUNT
};

enum { DECIMAL_DIGITS_IN_64_BITS = 18, DECIMAL_MAX_DIGITS = 38 };

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

struct type {
    enum type_id id;
    uint8_t precision, scale; /* DECIMAL */
    bool utc;                 /* TIMESTAMP: an instant, not a wall-clock time */
    bool nanoseconds;         /* TIMESTAMP */
};

static inline bool type_is_text(struct type type)
{
    return type.id == TYPE_STRING || type.id == TYPE_BINARY;
}

/* Bytes per row in a column's values. */
size_t type_width(struct type type);
bool type_equal(struct type a, struct type b);
/* "BIGINT", "DECIMAL(9,2)", "TIMESTAMPTZ": type_parse reads every name that this gives. */
struct short_text type_name(struct type type);
/* Accepts any letter case, and the aliases. Fails with ERROR_USAGE and no place. */
int type_parse(const char *text, struct type *type, struct error *err) MUST_CHECK;
void type_put(struct buffer *out, struct type type);
struct type type_get(struct wire *in);
