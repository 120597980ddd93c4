/* Parses a block's cells into a column, and gathers the evidence for its type on the way. */
#pragma once

#include "core/table/batch.h"
#include "core/table/evidence.h"

struct column_cells {
    const char *text; /* with TEXT_PADDING around every cell */
    const struct cell *cells;
    size_t count;
};

static inline struct bytes column_cells_at(struct column_cells in, size_t row)
{
    return (struct bytes){in.text + in.cells[row].start, in.cells[row].size};
}

/* What is gathered of a column, under one reading. */
struct gathered {
    evidence *seen;
    unsigned *forms; /* those that `seen` already accounts for; start it at 0 */
};

/* Fills the reserved rows from `first`, whose `valid` bytes must say which cells are present.
 * Cells that do not fit the reading become null. Returns how many those are, and lists their
 * positions in `misfits`, which has room for all. */
size_t column_parse(struct column *column, size_t first, struct column_cells cells,
                    const struct reading *reading, const struct notation *notation,
                    struct gathered gathered, uint32_t *misfits);

/* Gathers the evidence alone. Clears `present` for the notation's null values. */
void column_survey(struct column_cells cells, uint8_t *present, const struct reading *reading,
                   const struct notation *notation, evidence *seen);
