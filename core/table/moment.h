/* Dates and times as they are written. */
#pragma once

#include "core/base/buffer.h"

struct moment {
    unsigned year, month, day;
    int64_t micros;  /* since midnight, less the zone's offset */
    unsigned nanos;  /* past the microsecond */
    bool order_open; /* two numbers and then the year: `month` holds the first */
    bool short_year; /* two digits, with nothing to tell the century */
    bool has_time, zoned;
};

/* Tries `format` (which may be NULL), then the common spellings. A time may follow either. */
bool moment_scan(struct bytes text, const char *format, struct moment *moment);
/* Fails if there is no such day. */
bool moment_days(const struct moment *moment, bool day_first, int32_t *days);

/* The first directive in `format` that moment_scan does not know, or NULL. */
const char *moment_format_unknown(const char *format);
/* Why a format of known directives would make up part of each date, or NULL. */
const char *moment_format_mistake(const char *format);
