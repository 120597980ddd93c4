/* Writes Thrift's compact protocol, in which Parquet keeps its metadata. */
#pragma once

#include "core/base/wire.h"

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_BYTE = 3,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

/* A struct being written. Give its fields in order of id, no more than 15 apart. */
struct thrift {
    struct buffer *out;
    int last_id;
};

/* Begins the outermost struct, or one that is an item of a list. */
static inline struct thrift thrift_begin(struct buffer *out)
{
    return (struct thrift){out, 0};
}

static inline void thrift_end(struct thrift *thrift)
{
    buffer_append_byte(thrift->out, 0);
}

/* The caller appends the value. */
static inline void thrift_field(struct thrift *thrift, int id, enum thrift_type type)
{
    buffer_append_byte(thrift->out, (char)((id - thrift->last_id) << 4 | (int)type));
    thrift->last_id = id;
}

static inline void thrift_bool(struct thrift *thrift, int id, bool value)
{
    thrift_field(thrift, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_i32(struct thrift *thrift, int id, int32_t value)
{
    thrift_field(thrift, id, THRIFT_I32);
    wire_put_signed(thrift->out, value);
}

static inline void thrift_i64(struct thrift *thrift, int id, uint64_t value)
{
    thrift_field(thrift, id, THRIFT_I64);
    wire_put_signed(thrift->out, (int64_t)value);
}

static inline void thrift_binary(struct thrift *thrift, int id, struct bytes value)
{
    thrift_field(thrift, id, THRIFT_BINARY);
    wire_put_bytes(thrift->out, value);
}

/* End the result before the next field of `thrift`. */
static inline struct thrift thrift_struct(struct thrift *thrift, int id)
{
    thrift_field(thrift, id, THRIFT_STRUCT);
    return thrift_begin(thrift->out);
}

static inline void thrift_empty_struct(struct thrift *thrift, int id)
{
    struct thrift empty = thrift_struct(thrift, id);
    thrift_end(&empty);
}

/* The caller appends the items. */
static inline void thrift_list(struct thrift *thrift, int id, enum thrift_type item, size_t count)
{
    thrift_field(thrift, id, THRIFT_LIST);
    buffer_append_byte(thrift->out, (char)(MIN(count, 15) << 4 | item));
    if (count >= 15)
        wire_put(thrift->out, count);
}
