#include "core/write/parquet/packing.h"

#include "core/base/wire.h"

enum {
    GROUP = 8,      /* values are packed in groups, each of which fills whole bytes */
    STEP_BITS = 56, /* what can join up to 7 waiting bits in a word */
    /* A reader that stops inside a byte, as nulls make it, may crawl until the next header. */
    MOST_LITERALS = 256,
    MINIBLOCK = 64,
    MINIBLOCKS = 4,
    BLOCK = MINIBLOCK * MINIBLOCKS,
    SAMPLED_MINIBLOCKS = 8,
};

/* The functions that take `size`, the bytes of an item, are compiled once for each. */

ALWAYS_INLINE void pack_in_steps(const void *items, size_t size, size_t count, unsigned bits,
                                 unsigned step, char *out)
{
    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i += step) {
        uint64_t joined = 0;
#pragma GCC unroll 8
        for (unsigned j = step; j-- > 0;)
            joined = joined << bits | item_at(items, size, i + j);
        word |= joined << filled;
        filled += step * bits;
        memcpy(out, &word, sizeof word);
        out += filled / 8;
        word >>= filled & ~7U;
        filled %= 8;
    }
}

/* `count` is a multiple of GROUP. Narrow items are joined first, so that one store serves many. */
ALWAYS_INLINE void pack_groups(const void *items, size_t size, size_t count, unsigned bits,
                               struct buffer *out)
{
    size_t bytes = count / GROUP * bits;
    char *at = buffer_reserve(out, bytes + sizeof(uint64_t));
    out->size += bytes;
    if (size == 1) {
        for (size_t i = 0; i < bytes; i++) {
            uint64_t flags = word_load((const char *)items + i * GROUP);
            at[i] = (char)(flags * 0x0102040810204080 >> 56);
        }
    } else if (bits <= STEP_BITS / 8) {
        pack_in_steps(items, size, count, bits, 8, at);
    } else if (bits <= STEP_BITS / 4) {
        pack_in_steps(items, size, count, bits, 4, at);
    } else if (bits <= STEP_BITS / 2) {
        pack_in_steps(items, size, count, bits, 2, at);
    } else {
        pack_in_steps(items, size, count, bits, 1, at);
    }
}

/* Fills the last group up with zeros. */
ALWAYS_INLINE void pack_items(const void *items, size_t size, size_t count, unsigned bits,
                              struct buffer *out)
{
    size_t whole = count - count % GROUP;
    pack_groups(items, size, whole, bits, out);
    if (whole < count) {
        uint32_t last[GROUP] = {0};
        memcpy(last, (const char *)items + whole * size, (count - whole) * size);
        pack_groups(last, size, GROUP, bits, out);
    }
}

void pack_flags(const uint8_t *flags, size_t count, struct buffer *out)
{
    pack_items(flags, 1, count, 1, out);
}

void pack_run(uint32_t value, size_t count, unsigned bits, struct buffer *out)
{
    wire_put(out, count << 1);
    buffer_append(out, &value, (bits + 7) / 8);
}

ALWAYS_INLINE void pack_literals(const char *items, size_t size, size_t count, unsigned bits,
                                 struct buffer *out)
{
    for (size_t at = 0; at < count; at += MOST_LITERALS) {
        size_t taken = MIN(MOST_LITERALS, count - at);
        wire_put(out, (taken + GROUP - 1) / GROUP << 1 | 1);
        pack_items(items + at * size, size, taken, bits, out);
    }
}

/* Whether `count` items, a multiple of GROUP, equal the first. It takes no branch on the data. */
ALWAYS_INLINE bool items_are_equal(const char *items, size_t size, size_t count)
{
    uint64_t expected = item_at(items, size, 0) * (size == 1 ? EACH_BYTE(1) : 0x100000001);
    uint64_t differences = 0;
#pragma GCC unroll 16
    for (size_t at = 0; at < count * size; at += sizeof expected)
        differences |= word_load(items + at) ^ expected;
    return !differences;
}

/* A run can begin only where the literals before it fill their last group. */
ALWAYS_INLINE void pack_hybrid(const char *items, size_t size, size_t count, unsigned bits,
                               size_t shortest_run, struct buffer *out)
{
    size_t done = 0;
    for (size_t at = 0; at + shortest_run <= count;) {
        if (!items_are_equal(items + at * size, size, shortest_run)) {
            at += GROUP;
            continue;
        }
        uint64_t value = item_at(items, size, at);
        size_t end = at + shortest_run;
        while (end + GROUP <= count && items_are_equal(items + (end - 1) * size, size, GROUP))
            end += GROUP - 1;
        while (end < count && item_at(items, size, end) == value)
            end++;
        pack_literals(items + done * size, size, at - done, bits, out);
        pack_run((uint32_t)value, end - at, bits, out);
        done = at = end;
    }
    pack_literals(items + done * size, size, count - done, bits, out);
}

void pack_hybrid_flags(const uint8_t *flags, size_t count, struct buffer *out)
{
    pack_hybrid((const char *)flags, 1, count, 1, 32, out);
}

void pack_hybrid_codes(const uint32_t *codes, size_t count, unsigned bits, struct buffer *out)
{
    /* A run costs three bytes or so, its own and the next literals' header. */
    if (bits < 3)
        pack_hybrid((const char *)codes, sizeof *codes, count, bits, 24, out);
    else
        pack_hybrid((const char *)codes, sizeof *codes, count, bits, 8, out);
}

/* Stores the steps from each value to the next, and returns the least. */
static int64_t find_deltas(const int64_t *values, size_t count, uint64_t *deltas)
{
    int64_t least = INT64_MAX;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        deltas[i] = (uint64_t)values[i + 1] - (uint64_t)values[i];
        least = MIN(least, (int64_t)deltas[i]);
    }
    return least;
}

/* Takes `least` from each of a miniblock's deltas, and returns the bits that they then need. */
static unsigned rebase_deltas(uint64_t *deltas, size_t count, int64_t least)
{
    for (size_t i = count; i < MINIBLOCK; i++)
        deltas[i] = (uint64_t)least;
    uint64_t all = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < MINIBLOCK; i++) {
        deltas[i] -= (uint64_t)least;
        all |= deltas[i];
    }
    return bit_width(all);
}

/* Reads count + 1 values. */
static void pack_delta_block(const int64_t *values, size_t count, struct buffer *out)
{
    uint64_t deltas[BLOCK];
    int64_t least = find_deltas(values, count, deltas);
    wire_put_signed(out, least);
    size_t widths_at = out->size;
    buffer_append(out, (char[MINIBLOCKS]){0}, MINIBLOCKS);
    for (size_t at = 0; at < count; at += MINIBLOCK) {
        unsigned bits = rebase_deltas(deltas + at, count - at, least);
        out->data[widths_at + at / MINIBLOCK] = (char)bits;
        pack_groups(deltas + at, sizeof *deltas, MINIBLOCK, bits, out);
    }
}

void pack_deltas(const int64_t *values, size_t count, struct buffer *out)
{
    wire_put(out, BLOCK);
    wire_put(out, MINIBLOCKS);
    wire_put(out, count);
    wire_put_signed(out, count ? values[0] : 0);
    for (size_t at = 0; at + 1 < count; at += BLOCK)
        pack_delta_block(values + at, MIN(BLOCK, count - 1 - at), out);
}

double deltas_estimate_bits(const int64_t *values, size_t count)
{
    size_t stride = MAX(count / SAMPLED_MINIBLOCKS, MINIBLOCK);
    unsigned bits = 0, samples = 0;
    for (size_t at = 0; at + 1 < count; at += stride, samples++) {
        uint64_t deltas[MINIBLOCK];
        size_t taken = MIN(MINIBLOCK, count - 1 - at);
        bits += rebase_deltas(deltas, taken, find_deltas(values + at, taken, deltas));
    }
    return samples ? (double)bits / samples : 0;
}
