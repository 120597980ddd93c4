/* A set of numbers, held as runs, since an input mostly feeds one partition or nearly all. */
#pragma once

#include "core/base/wire.h"

/* A zeroed one is ready for use. */
struct number_list {
    uint32_t *items;
    size_t count, capacity;
};

static inline void number_list_add(struct number_list *list, uint32_t number)
{
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof number);
    list->items[list->count++] = number;
}

/* Sorts, and drops repeats. */
void number_list_tidy(struct number_list *list);

/* Tidies the list, and appends it as a set. */
void number_set_put(struct buffer *out, struct number_list *list);
/* Adds the set's numbers that are below `limit` to the list. */
void number_set_get(struct bytes set, uint32_t limit, struct number_list *list);
