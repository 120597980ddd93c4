/* The message of a failed validation, and the rules that need no more than the table's shape. */
#pragma once

#include "core/ingest/check/verdict.h"

struct row_place {
    const char *path;
    const char *member; /* or NULL */
    uint64_t line;
};

/* A zeroed one is ready for use. */
struct report {
    struct buffer text;
    size_t failures, shown;
};

/* Starts the entry of a broken rule. */
void report_failure(struct report *report, const char *rule, const char *format, ...)
    PRINTF_LIKE(3);
/* Adds a place to the last entry, if there is room. `value` is NULL for a null; `earlier` is where
 * a repeated value first stands, or NULL. */
void report_place(struct report *report, struct row_place place, const char *column,
                  const struct bytes *value, const struct row_place *earlier);

/* min_rows, max_rows and expected_columns. */
void report_shape(struct report *report, const struct verdict_request *request);

/* Fails with ERROR_DATA if any rule was broken. */
int report_conclude(struct report *report, const char *table, struct error *err) MUST_CHECK;
