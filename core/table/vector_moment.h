/* ISO dates and times, four at a time. Only for vector_number.c, which inlines them. Each function
 * adds to *bad the lanes that it cannot read. */
#pragma once

#include "core/table/calendar.h"
#include "core/table/lanes.h"

/* Takes text that lies byte for byte between `pattern` and `largest`, such as "00:00:00" and
 * "99:59:59". Gives a byte for each digit, and 0 for each mark. */
VECTOR lanes match_pattern(lanes words, const char *pattern, const char *largest, lanes *bad)
{
    lanes digits = words ^ (int64_t)(word_load(pattern) ^ EACH_BYTE('0'));
    lanes most = each((int64_t)(word_load(largest) ^ word_load(pattern)));
    *bad |= (lanes)_mm256_subs_epu8((__m256i)digits, (__m256i)most) != 0;
    return digits;
}

VECTOR lanes two_digits(lanes digits, int at)
{
    lanes pair = shift_down(digits, each(at)) & 0xffff;
    return (lanes)_mm256_maddubs_epi16((__m256i)pair, _mm256_set1_epi16(0x010a));
}

/* YYYY-MM-DD, but for leap days and the years outside 1901 to 2099: between those, every fourth
 * year is a leap year. */
VECTOR lanes scan_days(const char *text, const struct cell *cells, lanes *bad)
{
    enum { DAYS_FROM_MARCH_1900_TO_1970 = 25508 };
    lanes head = match_pattern(load_words(text, cells, false), "0000-00-", "9999-99-", bad);
    lanes tail = match_pattern(load_words(text + 2, cells, false), "00-00-00", "99-99-99", bad);
    lanes years = multiply(two_digits(head, 0), each(100)) + two_digits(head, 2) - 1900;
    lanes month = two_digits(head, 5), day = two_digits(tail, 6);
    lanes days_over_28 = each(0x3bbeecc); /* two bits for each month, from month 0 */
    lanes length =
        28 + ((lanes)_mm256_srlv_epi64((__m256i)days_over_28, (__m256i)(month + month)) & 3);
    *bad |= (1 > years) | (years > 199) | (1 > month) | (month > 12) | (1 > day) | (day > length);
    /* Counted from March, a year ends with its leap day, and its months are evenly spread. */
    lanes early = 3 > month;
    lanes year_days = (lanes)_mm256_srli_epi64((__m256i)multiply(years + early, each(1461)), 2);
    lanes month_days =
        (lanes)_mm256_srli_epi64((__m256i)(multiply(month - 3 + (early & 12), each(979)) + 15), 5);
    return year_days + month_days + day - 1 - DAYS_FROM_MARCH_1900_TO_1970;
}

/* A date, a space or a T, and HH:MM:SS. */
VECTOR lanes scan_micros(const char *text, const struct cell *cells, lanes *bad)
{
    lanes days = scan_days(text, cells, bad);
    lanes joint = shift_down(load_words(text + 3, cells, false), each(7));
    lanes time = match_pattern(load_words(text + 11, cells, false), "00:00:00", "99:59:59", bad);
    lanes hour = two_digits(time, 0);
    *bad |= ((joint != (' ' ^ '0')) & (joint != ('T' ^ '0'))) | (hour > 23);
    lanes seconds =
        multiply(hour, each(3600)) + multiply(two_digits(time, 3), each(60)) + two_digits(time, 6);
    return (days & ~*bad) * MICROS_PER_DAY + multiply(seconds, each(MICROS_PER_SECOND));
}
