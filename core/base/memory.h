/* Allocation that never returns NULL. Clusters enforce memory limits by killing, so every run
 * already survives sudden death; running out here ends the process in the same way, with a
 * message. Release with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "core/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. */
void *memory_new(size_t count, size_t size) NEVER_NULL;
/* Zeroed by writing, for a hash table. Reading a fresh page before writing it takes two faults, and
 * the second interrupts every other thread. */
void *memory_new_slots(size_t count, size_t size) NEVER_NULL;
/* New bytes are not zeroed. */
void *memory_resize(void *memory, size_t count, size_t size) NEVER_NULL;
/* Returns an array with room for `needed` items, at least doubling *capacity when it grows. */
void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size) NEVER_NULL;
/* For what a library allocated. */
void *memory_checked(void *memory) NEVER_NULL;
char *string_copy(const char *text) NEVER_NULL;
char *string_format(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

/* Many allocations with one lifetime. A zeroed arena is ready for use. */
struct arena {
    struct arena_block *blocks;
};

/* Zeroed, and aligned for any type. */
void *arena_new(struct arena *arena, size_t count, size_t size) NEVER_NULL;
/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, const void *data, size_t size) NEVER_NULL;
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
void arena_release(struct arena *arena);
