/* A set of byte strings, numbered 0, 1, 2... in order of arrival. A zeroed one is ready for use. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"

#define INTERNER_ABSENT UINT32_MAX

struct interner {
    uint32_t count;
    struct bytes *items; /* by number; each is followed by a NUL, and never moves */
    size_t item_capacity;
    uint32_t *slots;
    size_t slot_count;
    struct arena arena;
};

/* Copies the string if it is new, and returns its number. */
uint32_t interner_add(struct interner *set, struct bytes item);
uint32_t interner_find(const struct interner *set, struct bytes item);
/* Leaves the set empty and ready for use. */
void interner_release(struct interner *set);
