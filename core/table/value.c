#include "core/table/value.h"

#include <math.h>

#include "core/table/calendar.h"
#include "core/table/moment.h"

enum { MAX_SIGNED_FIELD_BYTES = 64 };

struct bytes value_text(struct bytes cell, const struct reading *reading)
{
    if (!reading->declared)
        return cell;
    while (cell.size && cell.data[0] == ' ')
        cell = (struct bytes){cell.data + 1, cell.size - 1};
    while (cell.size && cell.data[cell.size - 1] == ' ')
        cell.size--;
    return cell;
}

/* Fixed-width files also write -12 as "12-" and as "-  12". */
static struct bytes move_sign(struct bytes text, char *room)
{
    if (text.size < 2 || text.size > MAX_SIGNED_FIELD_BYTES)
        return text;
    char sign = text.data[text.size - 1];
    struct bytes digits = {text.data, text.size - 1};
    if (sign != '-' && sign != '+')
        sign = *digits.data++;
    if (sign != '-' && sign != '+')
        return text;
    digits = value_text(digits, &(struct reading){.declared = true});
    room[0] = sign;
    memcpy(room + 1, digits.data, digits.size);
    return (struct bytes){room, digits.size + 1};
}

static bool store_whole(const struct numeral *numeral, struct type type, void *value)
{
    int128 whole = 0;
    int digits = type.id == TYPE_DECIMAL ? type.precision : DECIMAL_MAX_DIGITS;
    if (!numeral_to_scaled(numeral, type.scale, digits, &whole))
        return false;
    bool fits = type.id == TYPE_INTEGER   ? whole == (int32_t)whole
                : type.id == TYPE_BIGINT  ? whole == (int64_t)whole
                : type.id == TYPE_UBIGINT ? whole == (uint64_t)whole
                                          : true;
    if (fits)
        memcpy(value, &whole, type_width(type));
    return fits;
}

static void store_real(double real, struct type type, void *value)
{
    if (type.id == TYPE_FLOAT)
        *(float *)value = (float)real;
    else
        *(double *)value = real;
}

static bool is_real(struct type type)
{
    return type.id == TYPE_FLOAT || type.id == TYPE_DOUBLE;
}

static bool parse_number(struct bytes text, const struct reading *reading, void *value)
{
    char room[MAX_SIGNED_FIELD_BYTES];
    struct numeral numeral;
    if (!numeral_scan(reading->fixed_width ? move_sign(text, room) : text, reading->style,
                      &numeral))
        return false;
    if (!numeral.has_point && !numeral.has_exponent)
        numeral.exponent -= reading->implied_decimals;
    if (!is_real(reading->type))
        return store_whole(&numeral, reading->type, value);
    double real =
        reading->type.id == TYPE_FLOAT ? numeral_to_float(&numeral) : numeral_to_double(&numeral);
    if (isinf(real))
        return false;
    store_real(real, reading->type, value);
    return true;
}

static bool parse_moment(struct bytes text, const struct reading *reading,
                         const struct notation *notation, void *value)
{
    struct moment moment;
    int32_t days = 0;
    const char *format = notation->date_format;
    /* Eight digits that end in a year would have 19 or 20 as their month, and so fail. */
    if (!format && reading->declared && reading->type.id == TYPE_DATE && text.size == 8)
        format = "%Y%m%d";
    if (!moment_scan(text, format, &moment) || moment.short_year ||
        (moment.nanos && !reading->type.nanoseconds) ||
        (moment.order_open && moment.day != moment.month && reading->order == ORDER_UNKNOWN) ||
        !moment_days(&moment, reading->order == ORDER_DAY_FIRST, &days))
        return false;
    if (reading->type.id == TYPE_DATE) {
        if (moment.micros == 0)
            *(int32_t *)value = days;
        return moment.micros == 0;
    }
    int128 ticks = days * MICROS_PER_DAY + moment.micros;
    if (reading->type.nanoseconds)
        ticks = ticks * 1000 + moment.nanos;
    if (ticks != (int64_t)ticks)
        return false;
    *(int64_t *)value = (int64_t)ticks;
    return true;
}

static bool parse_time(struct bytes text, void *value)
{
    struct moment moment;
    if (!moment_scan(text, "%T", &moment) && !moment_scan(text, "%T.%f", &moment))
        return false;
    /* The common spellings were tried too, and those name a day. */
    if (moment.nanos || text.size < 3 || (text.data[1] != ':' && text.data[2] != ':'))
        return false;
    *(int64_t *)value = moment.micros;
    return true;
}

static bool parse_typed(struct bytes text, const struct reading *reading,
                        const struct notation *notation, void *value)
{
    bool truth = false;
    switch (reading->type.id) {
    case TYPE_BOOLEAN:
        if (!text_to_boolean(text, &truth))
            return false;
        *(uint8_t *)value = truth;
        return true;
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
        return parse_moment(text, reading, notation, value);
    case TYPE_TIME:
        return parse_time(text, value);
    default:
        return parse_number(text, reading, value);
    }
}

enum value_outcome value_parse(struct bytes text, const struct reading *reading,
                               const struct notation *notation, void *value)
{
    double special = 0;
    if (is_real(reading->type) && text_to_special_double(text, &special)) {
        store_real(special, reading->type, value);
        return VALUE_READ;
    }
    if (text_is_null_word(text))
        return VALUE_NULL;
    return parse_typed(text, reading, notation, value) ? VALUE_READ : VALUE_MISFIT;
}
