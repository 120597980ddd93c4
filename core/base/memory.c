#include "core/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ARENA_BLOCK_BYTES = 32 << 10 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) char data[];
};

void *memory_checked(void *memory)
{
    if (!memory) {
        fputs("fairway: out of memory\n  hint: use fewer workers or ask for more memory, and run "
              "the same command again; finished work is kept\n",
              stderr);
        _exit(1);
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return memory_checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_new_slots(size_t count, size_t size)
{
    void *slots = memory_resize(NULL, count, size);
    explicit_bzero(slots, count * size); /* the compiler would turn memset back into calloc */
    return slots;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return memory_checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (array && needed <= *capacity)
        return array;
    *capacity = MAX(MAX(needed, 8), *capacity * 2);
    return memory_resize(array, *capacity, size);
}

char *string_copy(const char *text)
{
    return memory_checked(strdup(text));
}

static char *format_list(const char *format, va_list args)
{
    char *text = NULL;
    return memory_checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_list(format, args);
    va_end(args);
    return text;
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    const size_t align = alignof(max_align_t);
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)-1 / 2)
        memory_checked(NULL);
    bytes = (bytes + align - 1) / align * align;
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t room = MAX(bytes, ARENA_BLOCK_BYTES);
        block = memory_new(1, sizeof *block + room);
        block->size = room;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->data + block->used - bytes;
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_new(arena, size + 1, 1);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_list(format, args);
    va_end(args);
    char *copy = arena_copy(arena, text, strlen(text));
    free(text);
    return copy;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
