#include "core/write/parquet/dictionary.h"

#include "core/base/memory.h"
#include "core/write/parquet/packing.h"

enum { SHORTEST_TRIAL = 512, MOST_DIRECT_SLOTS = 1 << 15 };

static void prepare(struct dictionary *dictionary, size_t count, size_t slot_count)
{
    if (dictionary->capacity < count) {
        size_t capacity = dictionary->capacity = MAX(count, 2 * dictionary->capacity);
        dictionary->codes = memory_resize(dictionary->codes, capacity, sizeof(uint32_t));
        dictionary->used = memory_resize(dictionary->used, capacity, sizeof(uint32_t));
        dictionary->numbers = memory_resize(dictionary->numbers, capacity, sizeof(int64_t));
    }
    if (dictionary->slot_count < slot_count) {
        free(dictionary->slots);
        dictionary->slot_count = MAX(slot_count, 2 * dictionary->slot_count);
        dictionary->slots = memory_new_slots(dictionary->slot_count, sizeof(uint32_t));
    }
    dictionary->size = 0;
}

static void clear_slots(struct dictionary *dictionary)
{
    for (size_t i = 0; i < dictionary->size; i++)
        dictionary->slots[dictionary->used[i]] = 0;
}

/* Each value less `least` is its own slot. Compiled once for each size of value. */
ALWAYS_INLINE bool add_directly(struct dictionary *dictionary, const void *values, size_t width,
                                size_t count, uint64_t least, size_t limit)
{
    uint32_t *slots = dictionary->slots, *used = dictionary->used, *out = dictionary->codes;
    uint32_t size = 0;
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++) {
        uint64_t slot = item_at(values, width, i) - least;
        uint32_t entry = slots[slot];
        if (__builtin_expect(!entry, 0)) {
            if (size == limit)
                break;
            used[size] = (uint32_t)slot;
            entry = slots[slot] = ++size;
        }
        out[i] = entry - 1;
    }
    dictionary->size = size;
    clear_slots(dictionary);
    return i == count;
}

void dictionary_of_codes(struct dictionary *dictionary, const uint32_t *codes, size_t count,
                         size_t bound)
{
    prepare(dictionary, count, bound);
    add_directly(dictionary, codes, sizeof *codes, count, 0, SIZE_MAX);
}

static bool add_close_numbers(struct dictionary *dictionary, const int64_t *values, size_t count,
                              struct number_range range, size_t limit)
{
    prepare(dictionary, count, range.span + 1);
    if (!add_directly(dictionary, values, sizeof *values, count, range.least, limit))
        return false;
    for (size_t i = 0; i < dictionary->size; i++)
        dictionary->numbers[i] = (int64_t)(range.least + dictionary->used[i]);
    return true;
}

static size_t slot_of(int64_t value, unsigned bits)
{
    return ((uint64_t)value ^ (uint64_t)value >> 32) * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* Codes up to 64 values as if each were in its first slot, and returns a bit for each that is not.
 * It takes no branch, so that many reads from memory are under way at once. */
static uint64_t find_known(const struct dictionary *dictionary, const int64_t *values, size_t count,
                           unsigned bits, uint32_t *codes)
{
    const uint32_t *slots = dictionary->slots;
    const int64_t *numbers = dictionary->numbers;
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = slots[slot_of(values[i], bits)];
        codes[i] = entry - (entry != 0);
    }
    uint64_t missed = 0;
    for (size_t i = count; i-- > 0;)
        missed = 2 * missed + (numbers[codes[i]] != values[i]);
    return missed;
}

/* Codes values[from..to) with 2^bits slots. Fails at entry limit + 1, or if values collide so
 * often that going on could take quadratic time. */
static bool add_numbers(struct dictionary *dictionary, const int64_t *values, size_t from,
                        size_t to, size_t limit, unsigned bits)
{
    uint32_t *slots = dictionary->slots, *out = dictionary->codes;
    int64_t *numbers = dictionary->numbers;
    size_t mask = ((size_t)1 << bits) - 1, collisions_left = 4 * to;
    for (size_t first = from, count; first < to; first += count) {
        count = dictionary->size ? MIN(to - first, 64) : 1;
        uint64_t missed =
            dictionary->size ? find_known(dictionary, values + first, count, bits, out + first) : 1;
        for (; missed; missed &= missed - 1) {
            size_t i = first + (size_t)__builtin_ctzll(missed), slot = slot_of(values[i], bits);
            uint32_t entry;
            while ((entry = slots[slot]) && numbers[entry - 1] != values[i]) {
                if (!collisions_left--)
                    return false;
                slot = (slot + 1) & mask;
            }
            if (!entry) {
                if (dictionary->size == limit)
                    return false;
                numbers[dictionary->size] = values[i];
                dictionary->used[dictionary->size] = (uint32_t)slot;
                entry = slots[slot] = (uint32_t)++dictionary->size;
            }
            out[i] = entry - 1;
        }
    }
    return true;
}

bool dictionary_of_numbers(struct dictionary *dictionary, const int64_t *values, size_t count,
                           struct number_range range, size_t limit)
{
    if (range.span < MOST_DIRECT_SLOTS)
        return add_close_numbers(dictionary, values, count, range, limit);
    unsigned bits = MAX(bit_width(limit) + 1, 12);
    prepare(dictionary, count, (size_t)1 << bits);
    /* Where half of all values are repeats, a tenth of the first eighth are, if in random order. */
    size_t trial = count / 8 >= SHORTEST_TRIAL ? count / 8 : 0;
    bool found = add_numbers(dictionary, values, 0, trial, MIN(limit, trial - trial / 16), bits) &&
                 add_numbers(dictionary, values, trial, count, limit, bits);
    clear_slots(dictionary);
    return found;
}

void dictionary_release(struct dictionary *dictionary)
{
    free(dictionary->codes);
    free(dictionary->numbers);
    free(dictionary->used);
    free(dictionary->slots);
    *dictionary = (struct dictionary){0};
}
