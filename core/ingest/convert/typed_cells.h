/* Brings a typed input's values into a column of the same type, or of another. */
#pragma once

#include "core/sql/session.h"
#include "core/table/column_parse.h"

/* Some rows of one column of a typed input. */
struct typed_rows {
    struct type type;
    struct sql_column column;
    const char *text; /* that a text column's cells are of */
    size_t count;
};

/* Fills reserved rows from `first` if the column's type is the same or plainly wider, and not
 * text. Returns whether it did. */
bool typed_rows_copy(struct typed_rows rows, struct column *column, size_t first);

/* The values as text that reads back the same. A zeroed one is ready for use. */
struct typed_cells {
    struct buffer text, cells;
};

/* The result is valid until the next call. */
struct column_cells typed_cells_of(struct typed_cells *room, struct typed_rows rows);
void typed_cells_release(struct typed_cells *room);
