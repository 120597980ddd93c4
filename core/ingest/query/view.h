/* Tables that fairway wrote, as views; and a query's rows, printed. */
#pragma once

#include "core/config/table_config.h"
#include "core/sql/session.h"
#include "core/write/printer.h"

/* Some or all of a table's Parquet files. */
struct table_files {
    const char *folder;
    struct schema schema; /* the stored columns, then the partition columns */
    size_t stored_count;
    struct string_list paths; /* below the folder */
};

/* Creates or replaces the view. `name` is SQL, so quote it. The view needs the session's `slot`
 * for as long as it is used. */
int sql_create_view(struct sql_session *session, const char *name, size_t slot,
                    const struct table_files *files, struct error *err) MUST_CHECK;
/* Prints all the rows of the query that the session has started on. */
int sql_print(struct sql_session *session, struct print_target target,
              struct error *err) MUST_CHECK;
