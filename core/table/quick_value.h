/* The plainest spellings of each type, eight bytes at a time. Each function stores the value and
 * returns its form, or returns 0 to leave it to value_parse. Values of one form give the same
 * evidence. The text is not empty, and has TEXT_PADDING on both sides. */
#pragma once

#include <float.h>
#include <math.h>

#include "core/base/word.h"
#include "core/table/calendar.h"
#include "core/table/evidence.h"

enum value_form {
    FORM_PLAIN = 1,
    FORM_HUGE = 2,
    FORM_FRACTION = 4,
    FORM_FRACTION_OR_GROUPS = 8, /* 1.234 */
    FORM_TIME = 16,
    FORM_ZONED_TIME = 32,
    FORM_EXPONENT_SHIFT = 6, /* moves a number's form up when an exponent follows it */
};

/* Up to 24 digits, of which all but 19 must be leading zeros. */
ALWAYS_INLINE uint64_t quick_digits(const char *end, size_t count, uint64_t *bad)
{
    if (count <= 8)
        return word_digits(end, (long)count, bad);
    uint64_t high = word_digits(end - 16, (long)count - 16, bad);
    *bad |= high > 999;
    return (high * 100000000 + word_digits(end - 8, (long)count - 8, bad)) * 100000000 +
           word_digits(end, 8, bad);
}

ALWAYS_INLINE unsigned quick_bigint(struct bytes text, const struct reading *reading, void *value)
{
    size_t negative = text.data[0] == '-';
    size_t count = text.size - negative;
    if (count - 1 >= 19)
        return 0;
    uint64_t bad = !reading->declared & (text.data[negative] == '0') & (count > 1);
    uint64_t size = quick_digits(text.data + text.size, count, &bad);
    if (bad | size >> 63)
        return 0;
    *(uint64_t *)value = (size ^ (0 - negative)) + negative;
    return size > 1ULL << 53 ? FORM_HUGE : FORM_PLAIN;
}

ALWAYS_INLINE unsigned quick_integer(struct bytes text, const struct reading *reading, void *value)
{
    int64_t whole = 0;
    unsigned form = quick_bigint(text, reading, &whole);
    *(int32_t *)value = (int32_t)whole;
    return whole == (int32_t)whole ? form : 0;
}

/* The value is size / 10^places. */
struct quick_number {
    uint64_t size;
    unsigned places;
    bool negative;
};

ALWAYS_INLINE unsigned quick_scan(struct bytes text, const struct reading *reading,
                                  struct quick_number *number)
{
    number->negative = text.data[0] == '-';
    const char *digits = text.data + number->negative;
    size_t count = text.size - number->negative;
    size_t whole = word_find(word_load(digits), reading->style.decimal);
    if (whole == 8)
        whole += word_find(word_load(digits + 8), reading->style.decimal);
    whole = MIN(whole, count);
    bool has_point = whole < count;
    size_t places = count - whole - has_point;
    if ((whole - 1 >= 15) | (places > 24) | (has_point & (places == 0)))
        return 0;
    uint64_t bad = !reading->declared & (digits[0] == '0') & (whole > 1);
    uint64_t before_point = quick_digits(digits + whole, whole, &bad);
    number->size =
        before_point * powers_of_ten[MIN(places, 19)] + quick_digits(digits + count, places, &bad);
    number->places = has_point ? (unsigned)places : reading->implied_decimals;
    if (bad | ((before_point != 0) & (whole + places > 19)) | (number->size >= 100000000000000000))
        return 0;
    bool like_groups = (places == 3) & (whole <= 3) & (digits[0] != '0');
    return FORM_PLAIN << (2 * has_point + like_groups);
}

/* Takes an exponent such as e-05 off the text's end. */
ALWAYS_INLINE bool quick_exponent(struct bytes *text, int *exponent)
{
    const char *end = text->data + text->size;
    if (text->size < 5 || (end[-4] | 0x20) != 'e')
        return false;
    uint64_t bad = (end[-3] != '-') & (end[-3] != '+');
    int size = (int)word_digits(end, 2, &bad);
    if (bad)
        return false;
    *exponent = end[-3] == '-' ? -size : size;
    text->size -= 4;
    return true;
}

ALWAYS_INLINE unsigned quick_double(struct bytes text, const struct reading *reading, void *value)
{
    struct quick_number number;
    int exponent = 0;
    bool has_exponent = !reading->implied_decimals && quick_exponent(&text, &exponent);
    unsigned form = quick_scan(text, reading, &number) << (has_exponent * FORM_EXPONENT_SHIFT);
    if (!form || abs(exponent - (int)number.places) > MAX_QUICK_EXPONENT)
        return 0;
    double size = scaled_to_double(number.size, exponent - (int)number.places);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= (uint64_t)number.negative << 63;
    memcpy(value, &bits, sizeof bits);
    return form;
}

ALWAYS_INLINE unsigned quick_float(struct bytes text, const struct reading *reading, void *value)
{
    uint64_t bits = 0;
    unsigned form = quick_double(text, reading, &bits);
    double real;
    memcpy(&real, &bits, sizeof real);
    *(float *)value = (float)real;
    /* Rounding twice goes wrong only where the double lies halfway between two floats. */
    return (bits & 0x1fffffff) == 0x10000000 || fabs(real) > FLT_MAX ? 0 : form;
}

/* For up to 18 digits. */
ALWAYS_INLINE unsigned quick_decimal(struct bytes text, const struct reading *reading, void *value)
{
    struct quick_number number;
    unsigned form = quick_scan(text, reading, &number);
    if (!form || number.places > reading->type.scale)
        return 0;
    unsigned zeros = reading->type.scale - number.places;
    if (number.size >= powers_of_ten[reading->type.precision - zeros])
        return 0;
    int64_t scaled = (int64_t)(number.size * powers_of_ten[zeros]);
    *(int64_t *)value = number.negative ? -scaled : scaled;
    return form;
}

/* XOR with a pattern of zeros and marks, such as "00:00:00", leaves digits as 0 to 9 and marks as
 * 0. Each byte of the result is then the two-digit number that starts there. */
ALWAYS_INLINE uint64_t quick_pairs(const char *at, const char *pattern, uint64_t marks,
                                   uint64_t *bad)
{
    uint64_t digits = word_load(at) ^ word_load(pattern);
    *bad |= word_non_digits(digits) | (digits & marks);
    return digits * 10 + (digits >> 8);
}

ALWAYS_INLINE bool quick_days(const char *text, int32_t *days)
{
    uint64_t bad = 0;
    uint64_t pairs = quick_pairs(text, "0000-00-", 0xff0000ff00000000, &bad);
    unsigned day = (uint8_t)(quick_pairs(text + 2, "00-00-00", 0, &bad) >> 48);
    unsigned year = (uint8_t)pairs * 100U + (uint8_t)(pairs >> 16);
    return !bad && year && calendar_days(year, (uint8_t)(pairs >> 40), day, days);
}

ALWAYS_INLINE unsigned quick_date(struct bytes text, const struct reading *reading, void *value)
{
    (void)reading;
    return text.size == 10 && quick_days(text.data, value) ? FORM_PLAIN : 0;
}

ALWAYS_INLINE unsigned quick_timestamp(struct bytes text, const struct reading *reading,
                                       void *value)
{
    enum { WHOLE_SECONDS = 19, WITH_MICROS = 26 };
    (void)reading;
    bool zoned = text.data[text.size - 1] == 'Z';
    size_t size = text.size - zoned;
    int32_t days = 0;
    if (size < WHOLE_SECONDS || size > WITH_MICROS || !quick_days(text.data, &days))
        return 0;
    uint64_t bad = (text.data[10] != ' ') & (text.data[10] != 'T');
    uint64_t pairs = quick_pairs(text.data + 11, "00:00:00", 0x0000ff0000ff0000, &bad);
    int64_t hour = (uint8_t)pairs;
    int64_t minute = (uint8_t)(pairs >> 24);
    int64_t second = (uint8_t)(pairs >> 48);
    uint64_t micros = 0;
    if (size > WHOLE_SECONDS) {
        size_t places = size - WHOLE_SECONDS - 1;
        bad |= (text.data[WHOLE_SECONDS] != '.') | (places == 0);
        micros = word_digits(text.data + size, (long)places, &bad) * powers_of_ten[6 - places];
    }
    if (bad | (hour > 23) | (minute > 59) | (second > 59))
        return 0;
    int64_t seconds = days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
    *(int64_t *)value = seconds * MICROS_PER_SECOND + (int64_t)micros;
    return zoned ? FORM_ZONED_TIME : FORM_TIME;
}

ALWAYS_INLINE unsigned quick_boolean(struct bytes text, const struct reading *reading, void *value)
{
    (void)reading;
    uint64_t word = (word_load(text.data) | EACH_BYTE(0x20)) & word_mask(text.size == 4 ? 4 : 5);
    *(uint8_t *)value = text.size == 4;
    bool is_true = (text.size == 4) & (word == word_load("true\0\0\0"));
    bool is_false = (text.size == 5) & (word == word_load("false\0\0"));
    return (is_true | is_false) ? FORM_PLAIN : 0;
}
