/* The validations that look at values, each for one column. */
#pragma once

#include <sys/types.h>

#include "core/base/interner.h"
#include "core/base/pattern.h"
#include "core/config/table_config.h"
#include "core/table/batch.h"

enum rule_kind { RULE_NULLS, RULE_RANGE, RULE_VALUES, RULE_PATTERN, RULE_UNIQUE };

/* An end of a range: `real` for FLOAT and DOUBLE, else `whole` in the type's own unit. */
struct bound {
    int128 whole;
    double real;
};

struct rule {
    enum rule_kind kind;
    const char *column;
    const struct range_check *range;
    struct string_list values;
    const char *expression;

    /* Set by rule_bind. */
    int position; /* in the schema; -1 if the column is not there */
    struct type type;
    struct type compared; /* what a range reads a text column as; else the column's type */
    struct bound min, max;
    struct interner allowed;
    struct pattern *pattern;
    struct buffer scratch;
};

struct rule_list {
    struct rule *items;
    size_t count;
};

/* Borrows `validations`. Findings refer to rules by their position in this list. */
struct rule_list rule_list_of(const struct validations *validations);
void rule_list_release(struct rule_list *rules);

/* The key in the config, such as "check_range". */
const char *rule_name(const struct rule *rule);

/* Readies a rule for its column. Fails if there is none, or the rule cannot apply to its type. */
int rule_bind(struct rule *rule, struct schema schema, struct error *err) MUST_CHECK;

/* For a bound rule other than RULE_UNIQUE. Stores the rows that break it, counted from `first`, in
 * `offenders`, which has room for `count`, and returns how many there are. */
ssize_t rule_apply(struct rule *rule, const struct column *column, size_t first, size_t count,
                   uint32_t *offenders, struct error *err) MUST_CHECK;
