/* The plain form of rows: quick to write and to read, and not compressed. It carries batches in
 * staging files and over pipes. It names no types, so both ends must know the schema. */
#pragma once

#include "core/table/batch.h"

/* Working memory, which has no effect on results. A zeroed one is ready for use. */
struct batch_codec {
    uint32_t *entry_of_code; /* all zeros between calls */
    size_t code_capacity;
    uint32_t *entry_codes, *ends;
    struct cell *cells;
    size_t row_capacity;
};

void batch_codec_release(struct batch_codec *codec);

/* Appends the plain form of the batch's first `column_count` columns. */
void batch_encode(struct batch_codec *codec, const struct batch *batch, size_t column_count,
                  struct selection rows, struct buffer *out);

/* Does the same for many selections of one batch. It works column by column, so that scattered rows
 * come from the cache. A zeroed one is ready for use. */
struct batch_splitter {
    const struct batch *batch;
    size_t column_count;
    const struct selection *selections;
    size_t left, ready;
    struct buffer fragments;
    size_t *cursors; /* in the fragments, by column */
    struct batch_codec codec;
};

/* Borrows the batch, and `count` selections of at least one row each. */
void batch_splitter_begin(struct batch_splitter *splitter, const struct batch *batch,
                          size_t column_count, const struct selection *selections, size_t count);
/* Appends the plain form of the next selection. */
void batch_splitter_next(struct batch_splitter *splitter, struct buffer *out);
void batch_splitter_release(struct batch_splitter *splitter);

/* How many rows a plain form holds. */
size_t batch_encoded_rows(struct bytes encoded);

/* Appends `count` of the encoded rows, from `first`, to a batch that has just the encoded columns.
 * Fails with ERROR_DAMAGED, and adds no rows, if the bytes do not fit that. */
int batch_decode(struct batch_codec *codec, struct bytes encoded, size_t first, size_t count,
                 struct batch *batch, struct error *err) MUST_CHECK;
