/* Gives a Parquet member's rows, which DuckDB decodes. A line is a row here, and a span holds the
 * row groups that start in the same share of the rows. */
#pragma once

#include "core/base/file.h"
#include "core/read/names.h"
#include "core/read/parquet_convoy.h"
#include "core/read/reader.h"
#include "core/sql/session.h"

/* Zero it, and set the first group. */
struct parquet_reader {
    const struct table_config *table;
    struct sql_session *session; /* holds the rows in hand */
    bool is_sampling;            /* give only each member's first rows */
    struct parquet_convoy convoy;

    struct names names;
    struct reader_progress progress;
    struct type *types; /* by column */
    bool can_split, has_one_row_group, has_int96;

    struct file copy; /* of a member that DuckDB cannot read where it is */
    struct parquet_tail tail;
    struct source *source;
    struct buffer sql, lines;
};

int parquet_reader_start(struct parquet_reader *reader, struct source *source, struct span span,
                         struct error *err) MUST_CHECK;
int parquet_reader_next(struct parquet_reader *reader, struct row_block *block,
                        struct error *err) MUST_CHECK;
void parquet_reader_release(struct parquet_reader *reader);
