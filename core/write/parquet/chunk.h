/* Picks the encoding of a column chunk, and writes it. */
#pragma once

#include "core/table/batch.h"
#include "core/write/parquet/dictionary.h"
#include "core/write/parquet/pages.h"

struct chunk_writer {
    struct page_writer pages;
    struct dictionary dictionary;
    struct buffer valid, values; /* the selected rows' flags, and their values without nulls */
};

/* Appends to writer->pages.out, and describes the chunk in writer->pages.chunk. */
int chunk_write(struct chunk_writer *writer, const struct column *column, struct selection rows,
                struct error *err) MUST_CHECK;
void chunk_writer_release(struct chunk_writer *writer);
