/* A value as bytes that are equal exactly when the values are. */
#pragma once

#include <math.h>

#include "core/table/batch.h"

/* Room for a value of any type that is not text. */
union scalar {
    int128 whole;
    uint64_t words[2];
    double real;
    float single;
};

/* Changes `value`, which must be zero past the type's width, and points into it. */
static inline struct bytes key_of_scalar(union scalar *value, enum type_id type)
{
    /* Zero has two spellings, and NaN many. */
    if (type == TYPE_DOUBLE)
        value->real = isnan(value->real) ? NAN : value->real + 0.0;
    else if (type == TYPE_FLOAT)
        value->single = isnan(value->single) ? NAN : value->single + 0.0F;
    /* High zero bytes are left off, which halves the keys of most ids. */
    size_t size = value->words[1] ? 16 : 8 - (size_t)__builtin_clzll(value->words[0] | 1) / 8;
    return (struct bytes){(const char *)value, size};
}

/* For a row that is not null. `width` is the type's, and the result may point into `room`. */
static inline struct bytes key_of_row(const struct column *column, size_t width, size_t row,
                                      union scalar *room)
{
    if (type_is_text(column->type))
        return column_text(column, row);
    const char *value = (const char *)column->values + row * width;
    room->whole = 0;
    if (width == sizeof(uint64_t))
        memcpy(room, value, sizeof(uint64_t));
    else
        memcpy(room, value, width);
    return key_of_scalar(room, column->type.id);
}

/* Appends the value that a key stands for, as text. */
static inline void key_format(struct bytes key, struct type type, struct buffer *out)
{
    union scalar value = {0};
    if (type_is_text(type)) {
        buffer_append(out, key.data, key.size);
        return;
    }
    memcpy(&value, key.data, MIN(key.size, sizeof value));
    column_format(&(struct column){.type = type, .values = &value}, 0, out);
}
