/* The proleptic Gregorian calendar, with days counted from 1970-01-01. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROS_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)

/* For years 0 to 9999. Leaves *days meaningless, and returns false, if there is no such day. */
static inline bool calendar_days(unsigned year, unsigned month, unsigned day, int32_t *days)
{
    static const uint8_t lengths[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    /* Counted from March, a year ends with its leap day. */
    static const uint16_t since_march[16] = {0,   306, 337, 0,   31,  61, 92,
                                             122, 153, 184, 214, 245, 275};
    enum { CYCLE_YEARS = 400, CYCLE_DAYS = 146097, DAYS_BEFORE_1970 = 719468 };
    unsigned years = year + CYCLE_YEARS - (month < 3);
    *days = (int32_t)(years * 365 + years / 4 - years / 100 + years / 400 +
                      since_march[month & 15] + day - 1) -
            CYCLE_DAYS - DAYS_BEFORE_1970;
    if (month <= 12 && day - 1 < lengths[month])
        return true;
    return month == 2 && day == 29 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
