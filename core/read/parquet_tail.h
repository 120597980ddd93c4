/* The few things that must be known of a Parquet file's footer before DuckDB opens it. */
#pragma once

#include "core/base/file.h"
#include "core/write/parquet.h"

/* A zeroed one is ready for use; release its bytes. */
struct parquet_tail {
    struct buffer bytes;
    uint64_t offset; /* in the file */
};

/* Fails with ERROR_DATA, and no place, if the file does not end as Parquet does. */
int parquet_tail_load(struct parquet_tail *tail, const struct file *file,
                      struct error *err) MUST_CHECK;

/* Points into the tail. */
struct parquet_schema {
    struct bytes bytes; /* that list the columns; none if the footer is of an unusual form */
    struct bytes
        wide_decimal; /* the name of a column of over 38 digits; its data is NULL if none */
    bool has_int96;
    bool has_one_row_group;
};

struct parquet_schema parquet_tail_schema(const struct parquet_tail *tail);
/* DuckDB rounds zoned nanoseconds to microseconds, but keeps every digit of those with no zone.
 * Changes the bytes to say that, and returns whether there were any. */
bool parquet_tail_drop_nanosecond_zones(struct parquet_tail *tail);
