#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/memory.h"

int bytes_compare(struct bytes a, struct bytes b)
{
    size_t common = MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->size + extra, 1);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (size <= 0)
        return;
    va_start(args, format);
    vsnprintf(buffer_reserve(buffer, (size_t)size + 1), (size_t)size + 1, format, args);
    va_end(args);
    buffer->size += (size_t)size;
}

char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
