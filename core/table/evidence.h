/* Type inference. Each value rules out some ways to read its column. Evidence only adds up, so a
 * column's type cannot depend on the order in which values, splits or files are read. */
#pragma once

#include "core/table/notation.h"

/* The bits are stored in manifests. */
typedef uint32_t evidence;

/* Why a column is not read as the type that it resembles. */
enum doubt {
    DOUBT_NONE,
    DOUBT_DATE_ORDER,
    DOUBT_SHORT_YEAR,
    DOUBT_NUMBER_STYLE,
    DOUBT_MIXED_ZONES,
    DOUBT_TOO_PRECISE,
    DOUBT_SPACED_DIGITS,
};

/* How a column's text becomes values. */
struct reading {
    struct type type;
    bool declared;
    bool fixed_width; /* a sign may follow the digits */
    uint8_t implied_decimals;
    struct number_style style;
    enum date_order order;
    enum doubt doubt;
};

/* Adds a value, which is not empty. A value that a declared type could never hold adds nothing. */
evidence evidence_add(evidence so_far, struct bytes text, const struct reading *reading,
                      const struct notation *notation);
evidence evidence_merge(evidence a, evidence b);

/* The evidence of a value that is plain text. No further value can change the outcome then. */
evidence evidence_of_text(void);
/* The evidence of a value that its format marks as a string: it may still be a date or a time. */
evidence evidence_of_string(void);
bool evidence_has_value(evidence seen);
/* One above 2^53, which a DOUBLE may not hold. */
bool evidence_has_huge_integer(evidence seen);
bool evidence_is_text(evidence seen);
bool evidence_allows_dates(evidence seen);
/* Whether the column can only be read with a decimal comma. */
bool evidence_has_decimal_comma(evidence seen, const struct notation *notation);

/* Fills in what `reading` leaves open: its type unless declared, its style and its order. Beside
 * columns that have a decimal comma, "1.234" is in doubt. */
void reading_settle(struct reading *reading, evidence seen, const struct notation *notation,
                    bool beside_decimal_commas);

/* Whether the values behind `seen` come out the same under both readings. */
bool readings_agree(const struct reading *a, const struct reading *b, evidence seen,
                    const struct notation *notation);

/* The cause, to follow "since", and what settles it. */
const char *doubt_cause(enum doubt doubt);
const char *doubt_remedy(enum doubt doubt);
