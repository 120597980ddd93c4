#include "core/base/interner.h"

#include "core/base/hash.h"

/* A slot holds an item's number plus one, so that zero is empty. */
static uint32_t *find_slot(const struct interner *set, struct bytes item)
{
    size_t mask = set->slot_count - 1;
    size_t at = hash_bytes(item) & mask;
    while (set->slots[at] && !bytes_equal(set->items[set->slots[at] - 1], item))
        at = (at + 1) & mask;
    return &set->slots[at];
}

static void grow_slots(struct interner *set)
{
    free(set->slots);
    set->slot_count = MAX(set->slot_count * 2, 64);
    set->slots = memory_new(set->slot_count, sizeof *set->slots);
    for (uint32_t i = 0; i < set->count; i++)
        *find_slot(set, set->items[i]) = i + 1;
}

uint32_t interner_add(struct interner *set, struct bytes item)
{
    if (set->count >= set->slot_count / 2)
        grow_slots(set);
    uint32_t *slot = find_slot(set, item);
    if (!*slot) {
        set->items =
            memory_grow(set->items, &set->item_capacity, set->count + 1, sizeof *set->items);
        set->items[set->count] =
            (struct bytes){arena_copy(&set->arena, item.data, item.size), item.size};
        *slot = ++set->count;
    }
    return *slot - 1;
}

uint32_t interner_find(const struct interner *set, struct bytes item)
{
    return set->count ? *find_slot(set, item) - 1 : INTERNER_ABSENT;
}

void interner_release(struct interner *set)
{
    free(set->items);
    free(set->slots);
    arena_release(&set->arena);
    *set = (struct interner){0};
}
