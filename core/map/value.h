/* What a function returned, as the Python runner encodes it (see fairway_runner/values.py): a
 * small table, of one cell if need be.
 *
 *   a shape letter; the rows, in 8 bytes; then for each column its name and its type's name, each
 *   ended by a NUL; the size of the rest, in 8 bytes; a byte per row, 0 for null; and the values,
 *   as a batch holds them, or for text each one's end in 4 bytes and then the text. */
#pragma once

#include "core/table/batch.h"

enum value_shape { SHAPE_SCALAR = 's', SHAPE_RECORDS = 'r' };

struct value {
    enum value_shape shape;
    size_t rows;
    struct bytes rest; /* the columns not yet taken */
};

/* Three kinds of column have no type of fairway's. The last two are text. */
enum value_kind { KIND_TYPED, KIND_NULL, KIND_JSON, KIND_PICKLE };

struct value_column {
    const char *name;
    enum value_kind kind;
    struct type type;
    const uint8_t *valid;
    const char *values; /* not aligned */
    struct bytes text;
};

/* These point into the bytes being read. */
int value_open(struct value *value, struct bytes bytes, struct error *err) MUST_CHECK;
/* Returns 1, or 0 after the last. */
int value_next_column(struct value *value, struct value_column *column,
                      struct error *err) MUST_CHECK;

/* A cell that is not null, as column_format gives it. Valid until `room` changes. */
struct bytes value_cell_text(const struct value_column *column, size_t row, struct buffer *room);
/* Appends any cell as JSON. */
void value_cell_json(const struct value_column *column, size_t row, struct buffer *room,
                     struct buffer *out);

/* Encodes a command's output as a scalar named "value": STRING, or BINARY unless it is UTF-8. */
void value_put_output(struct buffer *out, struct bytes output);
