/* Eight bytes of text at a time. The first byte is the word's lowest. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "core/base/cpu.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fairway needs a little-endian CPU");

#define EACH_BYTE(byte) (0x0101010101010101ULL * (uint8_t)(byte))

ALWAYS_INLINE uint64_t word_load(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Sixteen set bytes, then sixteen clear ones: a load from it masks with no branch. */
static const char word_masks[32] =
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";

/* Keeps the first `count` bytes, for a count from -8 to 16. */
ALWAYS_INLINE uint64_t word_mask(long count)
{
    return word_load(word_masks + 16 - count);
}

/* The position of the first `byte`, or 8. */
ALWAYS_INLINE unsigned word_find(uint64_t word, char byte)
{
    uint64_t differs = word ^ EACH_BYTE(byte);
    uint64_t found = (differs - EACH_BYTE(1)) & ~differs & EACH_BYTE(0x80);
    return (unsigned)__builtin_ctzll(found >> 7 | 1ULL << 63) / 8 + !found;
}

/* For a word with '0' taken from each byte by XOR: not zero if any byte was no digit. */
ALWAYS_INLINE uint64_t word_non_digits(uint64_t digits)
{
    return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* The value of eight digits, each held as 0 to 9. */
ALWAYS_INLINE uint64_t word_value(uint64_t digits)
{
    digits = (digits * (10 * 0x100 + 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 * 0x10000 + 1) >> 16) & 0x0000ffff0000ffff;
    return digits * (10000 * 0x100000000 + 1) >> 32;
}

/* The value of the `count` digits before `end`. A count from -8 to 16 is taken as the nearest from
 * 0 to 8. Adds to *bad if one is no digit. */
ALWAYS_INLINE uint64_t word_digits(const char *end, long count, uint64_t *bad)
{
    uint64_t digits = (word_load(end - 8) ^ EACH_BYTE('0')) & ~word_mask(8 - count);
    *bad |= word_non_digits(digits);
    return word_value(digits);
}

/* The bits that it takes to hold `value`. */
static inline unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* From an array of unsigned numbers of up to 8 bytes, which need not be aligned. */
ALWAYS_INLINE uint64_t item_at(const void *items, size_t size, size_t i)
{
    uint64_t item = 0;
    memcpy(&item, (const char *)items + i * size, size);
    return item;
}
