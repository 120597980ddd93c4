/* Borrowed and owned runs of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/base/error.h"

/* A view. It owns nothing and need not end in a NUL. */
struct bytes {
    const char *data;
    size_t size;
};

/* For printf's "%.*s". */
#define BYTES_ARG(view) (int)(view).size, (view).data

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Orders as unsigned bytes, a prefix first. */
int bytes_compare(struct bytes a, struct bytes b);

/* A growing run. A zeroed buffer is ready for use; set size to 0 to reuse its memory. */
struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Returns room for `extra` bytes past the end. Add what was written to size. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->capacity - buffer->size < extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data ? buffer->data : "", buffer->size};
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents as a C string, valid until the next change. The NUL is not counted in size. */
char *buffer_string(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
