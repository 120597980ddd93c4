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

extern const uint64_t powers_of_ten[20];

/* whole / 10^places, correctly rounded, for up to 19 places. */
static inline double scaled_to_double(uint64_t whole, unsigned places)
{
    if (whole < 1ULL << 53)
        return (double)(int64_t)whole / (double)powers_of_ten[places];
    /* A 62- or 63-bit quotient whose last bit stands for the remainder rounds as the true one. */
    uint64_t divisor = powers_of_ten[places];
    int shift = 62 + __builtin_clzll(whole) - __builtin_clzll(divisor);
    if (shift < 0)
        return (double)whole;
    uint128 dividend = (uint128)whole << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint64_t)dividend != quotient * divisor;
    union {
        uint64_t bits;
        double value;
    } power_of_two = {(uint64_t)(1023 - shift) << 52};
    return (double)(int64_t)quotient * power_of_two.value;
}
