/* Rows held in memory, column by column. */
#pragma once

#include "core/table/schema.h"
#include "core/table/texts.h"

struct column {
    struct type type;
    uint8_t *valid;     /* a byte per row: 1, or 0 for null */
    void *values;       /* type_width bytes per row; a null row holds zeros */
    struct texts texts; /* what the codes of a text column stand for */
};

struct batch {
    struct column *columns;
    size_t column_count;
    size_t rows, capacity;
};

/* Some rows of a batch, in order: rows[0..count), or, if `rows` is NULL, `count` from `first`. */
struct selection {
    const uint32_t *rows;
    size_t first, count;
};

static inline size_t selection_row(struct selection selection, size_t i)
{
    return selection.rows ? selection.rows[i] : selection.first + i;
}

static inline struct selection selection_slice(struct selection all, size_t from, size_t count)
{
    return (struct selection){all.rows ? all.rows + from : NULL, all.first + from, count};
}

static inline struct bytes column_text(const struct column *column, size_t row)
{
    return texts_at(&column->texts, ((const uint32_t *)column->values)[row]);
}

struct batch *batch_create(struct schema schema);
void batch_destroy(struct batch *batch);
/* Makes room for `extra` more rows. Fill them in every column, then add to batch->rows. */
void batch_reserve(struct batch *batch, size_t extra);
/* Says how many rows an empty batch will get, so that it shares no strings in vain. */
void batch_expect(struct batch *batch, size_t rows);
/* Drops the rows and keeps the memory. */
void batch_clear(struct batch *batch);
/* The bytes that the rows take. It depends on the rows alone, so output may be cut by it. */
size_t batch_bytes(const struct batch *batch);

/* Fills reserved rows. */
void column_set_null(struct column *column, size_t first, size_t count);
/* Appends a value that is not null as text that reads back the same: ISO dates and times, and the
 * shortest digits for floats. */
void column_format(const struct column *column, size_t row, struct buffer *out);
