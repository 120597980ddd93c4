/* Numbers as they are written, and their exact conversion. */
#pragma once

#include "core/table/type.h"

struct number_style {
    char decimal;
    char thousands; /* 0: none */
};

enum { NUMERAL_DIGITS = 64 };

/* The value is digits * 10^exponent. */
struct numeral {
    char digits[NUMERAL_DIGITS + 1]; /* no zeros at either end; none at all for zero */
    int digit_count, exponent;
    bool negative, plus, zero_padded, grouped;
    bool has_point, has_exponent;
};

/* Reads a sign, digits in groups, a fraction and an exponent. */
bool numeral_scan(struct bytes text, struct number_style style, struct numeral *numeral);
/* Fails unless numeral * 10^scale is a whole number of at most `max_digits` digits. */
bool numeral_to_scaled(const struct numeral *numeral, int scale, int max_digits, int128 *value);
/* Both round correctly; a number that is too big gives infinity. */
double numeral_to_double(const struct numeral *numeral);
float numeral_to_float(const struct numeral *numeral);
/* Whether a double keeps all that the numeral says. */
bool numeral_fits_double(const struct numeral *numeral);

enum { MAX_QUICK_EXPONENT = 27 };
extern const uint64_t powers_of_ten[20];

struct power {
    uint64_t value;
    uint64_t inverse; /* the leading 64 bits of 1 / value, rounded down */
};

extern const struct power powers_of_five[MAX_QUICK_EXPONENT + 1];

static inline double power_of_two(int exponent)
{
    union {
        uint64_t bits;
        double value;
    } power = {(uint64_t)(1023 + exponent) << 52};
    return power.value;
}

/* whole * 10^exponent, correctly rounded, for an exponent within MAX_QUICK_EXPONENT of zero. */
static inline double scaled_to_double(uint64_t whole, int exponent)
{
    /* One division would do for more places, but long values then take one path predictably. */
    if (((unsigned)-exponent <= 10) & (whole < 1ULL << 53))
        return (double)(int64_t)whole / (double)(int64_t)powers_of_ten[-exponent];
    struct power five = powers_of_five[abs(exponent)];
    if (exponent >= 0 || whole == 0)
        return (double)((uint128)whole * five.value) * power_of_two(exponent);
    /* A 62- or 63-bit quotient whose last bit stands for the remainder rounds as the true one. A
     * product with the inverse is less than 2 too small, which matters only just below a place
     * where the rounding changes. */
    int zeros = __builtin_clzll(whole), shift = 62 + zeros - __builtin_clzll(five.value);
    uint64_t quotient = (uint64_t)((uint128)(whole << zeros) * five.inverse >> 65) | 1;
    if (__builtin_expect((quotient & 0xff) == 0xff, 0)) {
        uint128 dividend = (uint128)whole << shift;
        quotient = (uint64_t)(dividend / five.value);
        quotient |= (uint64_t)dividend != quotient * five.value;
    }
    return (double)(int64_t)quotient * power_of_two(exponent - shift);
}
