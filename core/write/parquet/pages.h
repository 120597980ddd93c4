/* Writes the pages of one column chunk after another.
 *
 * Data pages are of version 2, in which a page that does not shrink can be stored as it is, and
 * so costs a reader nothing to decompress. */
#pragma once

#include "core/write/compressor.h"
#include "core/write/parquet/bounds.h"

enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DELTA = 5,
    ENCODING_DICTIONARY = 8,
};

/* What the footer says of a column chunk. */
struct chunk_summary {
    enum encoding encoding;
    size_t rows, nulls;
    size_t start, data_start, end; /* in the group; a dictionary page lies before data_start */
    size_t uncompressed_size;
    struct bounds bounds;
};

struct page_writer {
    struct compressor *compressor;
    struct buffer out;
    struct chunk_summary chunk;
    const uint8_t *valid;
    size_t levels_size; /* these three are of the page in hand */
    struct buffer header, body;
};

/* A chunk's values, nulls left out, and how to encode them. */
struct page_source {
    enum encoding encoding;
    void (*encode)(const struct page_source *source, size_t first, size_t count,
                   struct buffer *out);
    const void *values;
    size_t width;              /* what `encode` makes of a value: bytes, or bits for codes */
    const struct texts *texts; /* for text */
    size_t bytes;              /* of all values once encoded, where they may be large */
};

/* Borrows `valid`, a flag for each row, until the chunk is written. */
void pages_begin_chunk(struct page_writer *pages, const uint8_t *valid, size_t rows);
/* Each of these two writes the whole chunk. */
int pages_write_values(struct page_writer *pages, const struct page_source *values,
                       struct error *err) MUST_CHECK;
int pages_write_coded(struct page_writer *pages, const struct page_source *entries,
                      size_t entry_count, const uint32_t *codes, struct error *err) MUST_CHECK;
void pages_release(struct page_writer *pages);
