/* How a table's values may be written, from its read_options. */
#pragma once

#include "core/table/numeral.h"

enum { MAX_NUMBER_STYLES = 4 };

enum date_order { ORDER_UNKNOWN, ORDER_MONTH_FIRST, ORDER_DAY_FIRST };

struct notation {
    struct number_style styles[MAX_NUMBER_STYLES]; /* the first is the default */
    size_t style_count;
    bool style_given;
    const char *date_format; /* or NULL */
    enum date_order order;   /* as date_format has it */
    const char *const *null_values;
    size_t null_value_count;
};

/* `decimal` and `thousands` are 0 when not given. Borrows `date_format`. */
struct notation notation_of(char decimal, char thousands, const char *date_format);

/* NA, N/A, NULL, . and the like: null among numbers, dates and booleans. */
bool text_is_null_word(struct bytes text);
bool text_to_boolean(struct bytes text, bool *value);
/* Reads NaN and the infinities. */
bool text_to_special_double(struct bytes text, double *value);
