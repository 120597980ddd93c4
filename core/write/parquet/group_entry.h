/* A row group's entry in the footer, written before its place in a file is known.
 *
 * Offsets count from the group's start, and are padded to one size, so that placing the group
 * only adds to them, and the size of a file is known to the byte before it is written. */
#pragma once

#include "core/table/schema.h"
#include "core/write/parquet/pages.h"

/* A zeroed entry is ready for use. */
struct group_entry {
    struct buffer thrift;    /* the RowGroup */
    struct buffer positions; /* where in it each offset lies */
    uint64_t uncompressed_size;
};

void group_entry_begin(struct group_entry *entry, size_t column_count);
void group_entry_add(struct group_entry *entry, const struct field *field, enum codec codec,
                     const struct chunk_summary *chunk);
/* Appends the form that group_entry_place reads. */
void group_entry_finish(struct group_entry *entry, uint64_t rows, uint64_t size,
                        struct buffer *out);
void group_entry_release(struct group_entry *entry);

/* Appends the RowGroup of a group that lies at *offset, and adds its size and rows to the totals.
 */
int group_entry_place(struct bytes finished, uint64_t *offset, uint64_t *rows, struct buffer *out,
                      struct error *err) MUST_CHECK;
