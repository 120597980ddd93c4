#include "core/table/numeral.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MAX_NUMERAL_BYTES = 1100, MAX_EXPONENT = 99999, DOUBLE_DIGITS = 17 };

const uint64_t powers_of_ten[20] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

#define FIVES_1(n)                                                            \
    {                                                                         \
        n, (uint64_t)((((uint128)1 << (127 - __builtin_clzll(n))) - 1) / (n)) \
    }
#define FIVES_2(n) FIVES_1(n), FIVES_1(5 * (n))
#define FIVES_4(n) FIVES_2(n), FIVES_2(25 * (n))
#define FIVES_12(n) FIVES_4(n), FIVES_4(625 * (n)), FIVES_4(390625 * (n))

const struct power powers_of_five[MAX_QUICK_EXPONENT + 1] = {FIVES_12(1ULL), FIVES_12(244140625ULL),
                                                             FIVES_4(244140625ULL * 244140625)};

struct cursor {
    const char *at, *end;
};

static bool at_digit(const struct cursor *in)
{
    return in->at < in->end && *in->at >= '0' && *in->at <= '9';
}

static bool take(struct cursor *in, char mark)
{
    bool found = mark && in->at < in->end && *in->at == mark;
    in->at += found;
    return found;
}

/* Spreadsheets write the space between groups as a no-break one, wide or narrow. */
static bool take_group_mark(struct cursor *in, char mark)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\xaf"};
    for (size_t i = 0; mark == ' ' && i < COUNT_OF(spaces); i++) {
        size_t size = strlen(spaces[i]);
        if ((size_t)(in->end - in->at) >= size && memcmp(in->at, spaces[i], size) == 0) {
            in->at += size;
            return true;
        }
    }
    return take(in, mark);
}

/* Digits past the limit still count for rounding: a last 1 stands for them. */
static int take_digits(struct cursor *in, struct numeral *numeral)
{
    struct cursor next = *in;
    int kept = numeral->digit_count;
    for (; at_digit(&next); next.at++) {
        if (kept < NUMERAL_DIGITS) {
            numeral->digits[kept] = *next.at;
            kept += kept || *next.at != '0';
        } else {
            numeral->exponent++;
            if (*next.at != '0')
                numeral->digits[NUMERAL_DIGITS - 1] = '1';
        }
    }
    numeral->digits[kept] = '\0';
    numeral->digit_count = kept;
    int count = (int)(next.at - in->at);
    *in = next;
    return count;
}

static bool take_exponent(struct cursor *in, struct numeral *numeral)
{
    bool negative = take(in, '-');
    if (!negative)
        take(in, '+');
    if (!at_digit(in))
        return false;
    int exponent = 0;
    for (; at_digit(in); in->at++)
        exponent = MIN(exponent * 10 + (*in->at - '0'), MAX_EXPONENT);
    numeral->exponent += negative ? -exponent : exponent;
    return true;
}

bool numeral_scan(struct bytes text, struct number_style style, struct numeral *numeral)
{
    if (text.size > MAX_NUMERAL_BYTES)
        return false;
    struct cursor in = {text.data, text.data + text.size};
    *numeral = (struct numeral){.negative = take(&in, '-')};
    numeral->plus = !numeral->negative && take(&in, '+');

    bool leading_zero = at_digit(&in) && *in.at == '0';
    int whole = take_digits(&in, numeral);
    numeral->zero_padded = leading_zero && whole > 1;
    while (whole >= 1 && whole <= 3 && !leading_zero && take_group_mark(&in, style.thousands)) {
        numeral->grouped = true;
        if (take_digits(&in, numeral) != 3)
            return false;
    }
    numeral->has_point = take(&in, style.decimal);
    int places = numeral->has_point ? take_digits(&in, numeral) : 0;
    numeral->exponent -= places;
    numeral->has_exponent = take(&in, 'e') || take(&in, 'E');
    if (whole + places == 0 || (numeral->has_exponent && !take_exponent(&in, numeral)))
        return false;

    for (; numeral->digit_count && numeral->digits[numeral->digit_count - 1] == '0';
         numeral->exponent++)
        numeral->digits[--numeral->digit_count] = '\0';
    if (!numeral->digit_count)
        numeral->exponent = 0;
    return in.at == in.end;
}

bool numeral_to_scaled(const struct numeral *numeral, int scale, int max_digits, int128 *value)
{
    int zeros = numeral->digit_count ? numeral->exponent + scale : 0;
    if (zeros < 0 || numeral->digit_count + zeros > max_digits)
        return false;
    int128 whole = 0;
    for (int i = 0; i < numeral->digit_count; i++)
        whole = whole * 10 + (numeral->digits[i] - '0');
    while (zeros--)
        whole *= 10;
    *value = numeral->negative ? -whole : whole;
    return true;
}

/* In the one form that strtod is given. By hand, since printf would cost more than strtod. */
static struct short_text plain_text(const struct numeral *numeral)
{
    struct short_text out;
    char *at = stpcpy(stpcpy(out.text, numeral->negative ? "-0" : "0"), numeral->digits);
    at = stpcpy(at, numeral->exponent < 0 ? "e-" : "e");
    for (int unit = 100000; unit > 0; unit /= 10)
        *at++ = (char)('0' + abs(numeral->exponent) / unit % 10);
    *at = '\0';
    return out;
}

double numeral_to_double(const struct numeral *numeral)
{
    int128 whole = 0;
    if (abs(numeral->exponent) > MAX_QUICK_EXPONENT ||
        !numeral_to_scaled(numeral, -numeral->exponent, 19, &whole))
        return strtod(plain_text(numeral).text, NULL);
    double size = scaled_to_double((uint64_t)(whole < 0 ? -whole : whole), numeral->exponent);
    return numeral->negative ? -size : size;
}

float numeral_to_float(const struct numeral *numeral)
{
    return strtof(plain_text(numeral).text, NULL);
}

bool numeral_fits_double(const struct numeral *numeral)
{
    /* Programs print doubles with up to 17 digits, so those are taken to be one already. */
    int magnitude = numeral->digit_count + numeral->exponent;
    bool spelled_out_whole =
        !numeral->has_exponent && numeral->exponent <= 0 && magnitude > DBL_DIG;
    if (numeral->digit_count <= DOUBLE_DIGITS && !spelled_out_whole &&
        abs(magnitude) < DBL_MAX_10_EXP)
        return true;
    char text[NUMERAL_DIGITS + 16];
    snprintf(text, sizeof text, "%.*e", numeral->digit_count - 1, numeral_to_double(numeral));
    struct numeral again;
    return numeral_scan(bytes_of(text), (struct number_style){.decimal = '.'}, &again) &&
           again.exponent == numeral->exponent && strcmp(again.digits, numeral->digits) == 0;
}
