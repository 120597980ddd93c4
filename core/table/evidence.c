#include "core/table/evidence.h"

#include "core/table/moment.h"

enum {
    NOT_BOOLEAN = 1 << 0,
    NOT_MONTH_FIRST = 1 << 1,
    NOT_DAY_FIRST = 1 << 2,
    NOT_STYLE = 1 << 3,    /* shifted by the style's position in the notation */
    HAS_FRACTION = 1 << 7, /* shifted likewise */
    HAS_VALUE = 1 << 11,
    HAS_HUGE_INTEGER = 1 << 12, /* above 2^53 */
    HAS_EXCESS_DIGITS = 1 << 13,
    HAS_BOTH_MARKS = 1 << 14,
    HAS_INFINITY = 1 << 15,
    HAS_TIME = 1 << 16,
    HAS_ZONE = 1 << 17,
    HAS_NO_ZONE = 1 << 18,
    HAS_SHORT_YEAR = 1 << 19,
    HAS_OPEN_ORDER = 1 << 20,
    NOT_SPACED = 1 << 21, /* not a number even if spaces may group its digits */
    HAS_SPACES = 1 << 22,

    NOT_MOMENT = NOT_MONTH_FIRST | NOT_DAY_FIRST,
    NOT_NUMBER = NOT_STYLE * ((1 << MAX_NUMBER_STYLES) - 1),
    TEXT = NOT_BOOLEAN | NOT_MOMENT | NOT_NUMBER | NOT_SPACED | HAS_VALUE,
};

/* Without options, a notation's styles are 1234.5, 1,234.5, 1234,5 and 1.234,5. */
enum { STYLE_POINT_GROUPS = 3, PHONE_NUMBER_DIGITS = 8 };

static bool has(evidence seen, evidence bits)
{
    return (seen & bits) == bits;
}

/* Whether the digits are a label rather than an amount, or more than 64 bits hold. */
static bool is_code(const struct numeral *numeral, int128 *whole)
{
    if (numeral->has_point || numeral->has_exponent)
        return numeral->zero_padded;
    return numeral->zero_padded || !numeral_to_scaled(numeral, 0, 19, whole) ||
           *whole < INT64_MIN || *whole > INT64_MAX ||
           (numeral->plus && !numeral->grouped &&
            numeral->digit_count + numeral->exponent >= PHONE_NUMBER_DIGITS);
}

static evidence numeral_evidence(const struct numeral *numeral, size_t style, bool declared)
{
    evidence seen = numeral->grouped && numeral->has_point ? HAS_BOTH_MARKS : 0;
    int128 whole = 0;
    if (declared)
        return seen;
    if (is_code(numeral, &whole))
        return NOT_STYLE << style;
    if (numeral->has_point || numeral->has_exponent)
        return seen | HAS_FRACTION << style |
               (numeral_fits_double(numeral) ? 0 : HAS_EXCESS_DIGITS);
    return whole > INT64_C(1) << 53 || whole < -(INT64_C(1) << 53) ? HAS_HUGE_INTEGER : 0;
}

static evidence number_evidence(evidence so_far, struct bytes text, bool declared,
                                const struct notation *notation)
{
    evidence seen = NOT_NUMBER & ~(NOT_STYLE * ((1U << notation->style_count) - 1));
    double special = 0;
    if (text_to_special_double(text, &special))
        return seen | HAS_INFINITY;
    for (size_t i = 0; i < notation->style_count; i++) {
        struct numeral numeral;
        if (!has(so_far, NOT_STYLE << i) && numeral_scan(text, notation->styles[i], &numeral))
            seen |= numeral_evidence(&numeral, i, declared);
        else
            seen |= NOT_STYLE << i;
    }
    return seen;
}

static evidence spaced_evidence(struct bytes text)
{
    struct numeral numeral;
    int128 whole = 0;
    bool is_number = numeral_scan(text, (struct number_style){'.', ' '}, &numeral) ||
                     numeral_scan(text, (struct number_style){',', ' '}, &numeral);
    if (!is_number || is_code(&numeral, &whole))
        return NOT_SPACED;
    return numeral.grouped ? HAS_SPACES : 0;
}

static evidence moment_evidence(struct bytes text, bool keeps_nanos,
                                const struct notation *notation)
{
    struct moment moment;
    int32_t days = 0;
    if (!moment_scan(text, notation->date_format, &moment) || (moment.nanos && !keeps_nanos))
        return NOT_MOMENT;
    evidence seen = moment.zoned ? HAS_ZONE : HAS_NO_ZONE;
    if (notation->order == ORDER_DAY_FIRST || !moment_days(&moment, false, &days))
        seen |= NOT_MONTH_FIRST;
    if (notation->order == ORDER_MONTH_FIRST || !moment_days(&moment, true, &days))
        seen |= NOT_DAY_FIRST;
    return seen | (moment.has_time ? HAS_TIME : 0) | (moment.short_year ? HAS_SHORT_YEAR : 0) |
           (moment.order_open && moment.day != moment.month ? HAS_OPEN_ORDER : 0);
}

static evidence declared_evidence(struct bytes text, struct type type,
                                  const struct notation *notation)
{
    if (type_is_text(type) || type.id == TYPE_BOOLEAN)
        return 0;
    if (type.id == TYPE_DATE || type.id == TYPE_TIMESTAMP) {
        evidence seen = moment_evidence(text, type.nanoseconds, notation);
        return has(seen, NOT_MOMENT) || has(seen, HAS_SHORT_YEAR) ? 0 : seen;
    }
    evidence seen = number_evidence(0, text, true, notation);
    return has(seen, NOT_NUMBER) ? 0 : seen | NOT_MOMENT;
}

evidence evidence_add(evidence so_far, struct bytes text, const struct reading *reading,
                      const struct notation *notation)
{
    if (text_is_null_word(text))
        return so_far;
    if (reading->declared)
        return evidence_merge(so_far, declared_evidence(text, reading->type, notation));
    bool truth = false;
    evidence seen = HAS_VALUE | (text_to_boolean(text, &truth) ? 0 : NOT_BOOLEAN);
    if (!has(so_far, NOT_NUMBER))
        seen |= number_evidence(so_far, text, false, notation);
    if (!has(so_far, NOT_SPACED))
        seen |= spaced_evidence(text);
    if (!has(so_far, NOT_MOMENT))
        seen |= moment_evidence(text, false, notation);
    return evidence_merge(so_far, seen);
}

evidence evidence_merge(evidence a, evidence b)
{
    /* What was seen under a style that is ruled out would depend on the order of the values. */
    evidence both = a | b;
    return evidence_is_text(both) ? TEXT : both & ~((both & NOT_NUMBER) / NOT_STYLE * HAS_FRACTION);
}

evidence evidence_of_text(void)
{
    return TEXT;
}

evidence evidence_of_string(void)
{
    return NOT_BOOLEAN | NOT_NUMBER;
}

bool evidence_has_value(evidence seen)
{
    return has(seen, HAS_VALUE);
}

bool evidence_has_huge_integer(evidence seen)
{
    return has(seen, HAS_HUGE_INTEGER);
}

bool evidence_is_text(evidence seen)
{
    return has(seen, TEXT);
}

bool evidence_allows_dates(evidence seen)
{
    return !has(seen, NOT_MOMENT);
}

/* The position of the one style that fits every value, or -1 if the values leave it open. */
static int settle_style(evidence seen, const struct notation *notation)
{
    int found = -1;
    for (size_t i = 0; i < notation->style_count; i++) {
        if (has(seen, NOT_STYLE << i))
            continue;
        if (i == 0)
            return 0;
        if (found < 0)
            found = (int)i;
        else if (notation->styles[found].decimal != notation->styles[i].decimal)
            return -1;
    }
    /* 192.168.100.200 is more often an address than an amount. */
    if (found == STYLE_POINT_GROUPS && !has(seen, HAS_BOTH_MARKS))
        return -1;
    return found;
}

bool evidence_has_decimal_comma(evidence seen, const struct notation *notation)
{
    int style = settle_style(seen, notation);
    return style > 0 && notation->styles[style].decimal == ',';
}

static void settle_moment(struct reading *reading, evidence seen)
{
    bool day_first = has(seen, NOT_MONTH_FIRST);
    if (has(seen, HAS_OPEN_ORDER) && day_first == has(seen, NOT_DAY_FIRST))
        reading->doubt = DOUBT_DATE_ORDER;
    else if (has(seen, HAS_OPEN_ORDER))
        reading->order = day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    bool all_zoned = has(seen, HAS_ZONE) && !has(seen, HAS_NO_ZONE);
    if (reading->declared) {
        reading->type.utc |= reading->type.id == TYPE_TIMESTAMP && all_zoned;
        return;
    }
    if (has(seen, HAS_SHORT_YEAR))
        reading->doubt = DOUBT_SHORT_YEAR;
    else if (has(seen, HAS_ZONE | HAS_NO_ZONE))
        reading->doubt = DOUBT_MIXED_ZONES;
    bool timed = has(seen, HAS_TIME) || all_zoned;
    reading->type = (struct type){.id = timed ? TYPE_TIMESTAMP : TYPE_DATE, .utc = all_zoned};
}

static void settle_number(struct reading *reading, evidence seen, const struct notation *notation,
                          bool beside_decimal_commas)
{
    /* Only a declared column gets here with no style left: its odd values are then bad ones. */
    int style = has(seen, NOT_NUMBER) ? 0 : settle_style(seen, notation);
    bool could_be_groups = !notation->style_given && has(seen, NOT_STYLE << 2) &&
                           !has(seen, NOT_STYLE << STYLE_POINT_GROUPS);
    if (style < 0 || (style == 0 && beside_decimal_commas && could_be_groups)) {
        reading->doubt = DOUBT_NUMBER_STYLE;
        return;
    }
    reading->style = notation->styles[style];
    if (reading->declared)
        return;
    bool whole = !has(seen, HAS_FRACTION << style) && !has(seen, HAS_INFINITY);
    reading->type.id = whole ? TYPE_BIGINT : TYPE_DOUBLE;
    if (!whole && (seen & (HAS_HUGE_INTEGER | HAS_EXCESS_DIGITS)))
        reading->doubt = DOUBT_TOO_PRECISE;
}

static void settle_declared(struct reading *reading, evidence seen, const struct notation *notation,
                            bool beside_decimal_commas)
{
    enum type_id id = reading->type.id;
    if (id == TYPE_DATE || id == TYPE_TIMESTAMP)
        settle_moment(reading, seen);
    else if (!type_is_text(reading->type) && id != TYPE_BOOLEAN)
        settle_number(reading, seen, notation, beside_decimal_commas);
}

void reading_settle(struct reading *reading, evidence seen, const struct notation *notation,
                    bool beside_decimal_commas)
{
    if (reading->declared) {
        settle_declared(reading, seen, notation, beside_decimal_commas);
        return;
    }
    *reading = (struct reading){0};
    if (!has(seen, HAS_VALUE))
        return;
    if (!has(seen, NOT_MOMENT))
        settle_moment(reading, seen);
    else if (!has(seen, NOT_NUMBER))
        settle_number(reading, seen, notation, beside_decimal_commas);
    else if (!has(seen, NOT_BOOLEAN))
        reading->type.id = TYPE_BOOLEAN;
    else if (has(seen, HAS_SPACES) && notation->styles[0].thousands != ' ')
        reading->doubt = DOUBT_SPACED_DIGITS;
    if (reading->doubt)
        *reading = (struct reading){.doubt = reading->doubt};
}

static bool same_style(struct number_style a, struct number_style b)
{
    return a.decimal == b.decimal && a.thousands == b.thousands;
}

bool readings_agree(const struct reading *a, const struct reading *b, evidence seen,
                    const struct notation *notation)
{
    if (!type_equal(a->type, b->type) || (a->declared && a->doubt != b->doubt) ||
        (a->order != b->order && has(seen, HAS_OPEN_ORDER)))
        return false;
    /* Across decimal marks only values that fit every style are safe: 1.234 fits one of each. */
    for (size_t i = 0; i < notation->style_count && !same_style(a->style, b->style); i++) {
        bool matters = a->style.decimal != b->style.decimal ||
                       same_style(notation->styles[i], a->style) ||
                       same_style(notation->styles[i], b->style);
        if (matters && has(seen, NOT_STYLE << i))
            return false;
    }
    return true;
}

static const struct {
    const char *cause, *remedy;
} doubts[] = {
    [DOUBT_NONE] = {"", ""},
    [DOUBT_DATE_ORDER] = {"its values do not settle whether the day or the month comes first",
                          "set read_options.date_format, such as \"%d/%m/%Y\" or \"%m/%d/%Y\""},
    [DOUBT_SHORT_YEAR] = {"it has two-digit years",
                          "set read_options.date_format, such as \"%m/%d/%y\""},
    [DOUBT_NUMBER_STYLE] = {"its values do not settle which mark is the decimal one",
                            "set read_options.decimal or read_options.thousands"},
    [DOUBT_SPACED_DIGITS] = {"it has spaces between its digits, as both amounts and codes do",
                             "for amounts, set read_options.thousands: \" \""},
    [DOUBT_MIXED_ZONES] = {"some of its times have a zone and some have none",
                           "declare it TIMESTAMP to take those with none as UTC"},
    [DOUBT_TOO_PRECISE] = {"it has more digits than a DOUBLE holds",
                           "declare it DECIMAL(p,s), or DOUBLE to round them"},
};

const char *doubt_cause(enum doubt doubt)
{
    return doubts[doubt].cause;
}

const char *doubt_remedy(enum doubt doubt)
{
    return doubts[doubt].remedy;
}
