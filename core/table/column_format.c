#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/table/batch.h"
#include "core/table/calendar.h"

static void format_float(double value, bool single, struct buffer *out)
{
    if (!isfinite(value)) {
        buffer_format(out, "%s", isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[40];
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    buffer_format(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void format_decimal(int128 value, int scale, struct buffer *out)
{
    char text[DECIMAL_MAX_DIGITS + 4];
    size_t at = sizeof text;
    uint128 rest = value < 0 ? 0 - (uint128)value : (uint128)value;
    for (int digits = 0; rest || digits <= scale; digits++, rest /= 10) {
        if (digits && digits == scale)
            text[--at] = '.';
        text[--at] = (char)('0' + (int)(rest % 10));
    }
    if (value < 0)
        text[--at] = '-';
    buffer_append(out, text + at, sizeof text - at);
}

/* DuckDB and the Parquet that it writes keep a type's extremes for these. */
static bool format_infinity(int64_t value, int64_t largest, struct buffer *out)
{
    bool is_infinite = value == largest || value == -largest;
    if (is_infinite)
        buffer_format(out, "%sinfinity", value < 0 ? "-" : "");
    return is_infinite;
}

static void format_date(int64_t days, struct buffer *out)
{
    if (format_infinity(days, INT32_MAX, out))
        return;
    struct tm date;
    gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &date);
    buffer_format(out, "%.4d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

static void format_time(int64_t ticks, int64_t per_second, struct buffer *out)
{
    int seconds = (int)(ticks / per_second);
    buffer_format(out, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (ticks % per_second)
        buffer_format(out, ".%0*" PRId64, per_second == MICROS_PER_SECOND ? 6 : 9,
                      ticks % per_second);
}

static void format_timestamp(int64_t ticks, struct type type, struct buffer *out)
{
    if (!type.nanoseconds && format_infinity(ticks, INT64_MAX, out))
        return;
    int64_t per_second = MICROS_PER_SECOND * (type.nanoseconds ? 1000 : 1);
    int64_t per_day = per_second * SECONDS_PER_DAY;
    bool before = ticks % per_day < 0;
    format_date(ticks / per_day - before, out);
    buffer_append_byte(out, ' ');
    format_time(ticks % per_day + (before ? per_day : 0), per_second, out);
    if (type.utc)
        buffer_append_byte(out, 'Z');
}

void column_format(const struct column *column, size_t row, struct buffer *out)
{
    size_t width = type_width(column->type);
    const void *value = (const char *)column->values + row * width;
    switch (column->type.id) {
    case TYPE_BOOLEAN:
        buffer_format(out, "%s", *(const uint8_t *)value ? "true" : "false");
        break;
    case TYPE_INTEGER:
        buffer_format(out, "%" PRId32, *(const int32_t *)value);
        break;
    case TYPE_BIGINT:
        buffer_format(out, "%" PRId64, *(const int64_t *)value);
        break;
    case TYPE_UBIGINT:
        buffer_format(out, "%" PRIu64, *(const uint64_t *)value);
        break;
    case TYPE_FLOAT:
        format_float(*(const float *)value, true, out);
        break;
    case TYPE_DOUBLE:
        format_float(*(const double *)value, false, out);
        break;
    case TYPE_DECIMAL:
        format_decimal(width == 8 ? *(const int64_t *)value : *(const int128 *)value,
                       column->type.scale, out);
        break;
    case TYPE_DATE:
        format_date(*(const int32_t *)value, out);
        break;
    case TYPE_TIMESTAMP:
        format_timestamp(*(const int64_t *)value, column->type, out);
        break;
    case TYPE_TIME:
        format_time(*(const int64_t *)value, MICROS_PER_SECOND, out);
        break;
    default:
        buffer_append(out, column_text(column, row).data, column_text(column, row).size);
    }
}
