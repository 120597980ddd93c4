/* The least and greatest values of a column chunk, by which readers skip row groups. */
#pragma once

#include "core/table/texts.h"
#include "core/table/type.h"

enum { BOUND_MAX_BYTES = 64 };

struct bound {
    char data[BOUND_MAX_BYTES]; /* as in a PLAIN page, without a length */
    size_t size;
    bool inexact; /* cut from a longer string, so that it bounds the values without being one */
};

struct bounds {
    bool known; /* false where no bounds would be safe for every reader */
    struct bound min, max;
};

/* Every value's bits are `least` plus at most `span`. That of floats is the widest. */
struct number_range {
    uint64_t least, span;
};

/* Each function takes at least one value. */

/* Narrower values, floats' bits included, are sign-extended; `width` is their stored size. */
struct number_range bounds_of_numbers(struct type type, size_t width, const int64_t *values,
                                      size_t count, struct bounds *bounds);
void bounds_of_flags(const uint8_t *flags, size_t count, struct bounds *bounds);
void bounds_of_wide_decimals(const int128 *values, size_t count, struct bounds *bounds);
void bounds_of_texts(const struct texts *texts, const uint32_t *codes, size_t count,
                     struct bounds *bounds);

/* Between memory's order and the big-endian one, in which wide decimals are stored. */
static inline uint128 swap_bytes_128(uint128 value)
{
    return (uint128)__builtin_bswap64((uint64_t)value) << 64 |
           __builtin_bswap64((uint64_t)(value >> 64));
}
