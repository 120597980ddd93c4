/* The inner loops that list one column's cells. Each fills cells[i] and present[i] for i < rows. */
#pragma once

#include "core/table/texts.h"

/* Cell i lies between the positions ends[firsts[i] - 1] and ends[firsts[i]]. */
void cells_between(const uint32_t *ends, const uint32_t *firsts, size_t rows, struct cell *cells,
                   uint8_t *present);
/* Cell i is `place`, counted from starts[i]. */
void cells_at(const uint32_t *starts, struct cell place, size_t rows, struct cell *cells,
              uint8_t *present);
/* The same, less the spaces around each cell in `text`, which is padded. */
void cells_trimmed_at(const char *text, const uint32_t *starts, struct cell place, size_t rows,
                      struct cell *cells, uint8_t *present);

/* Takes the first and last byte off each cell that starts with `quote`. */
void cells_unquote(const char *text, char quote, size_t rows, struct cell *cells);
/* Copies padded text with each doubled quote made single, and returns the new size. It may write
 * TEXT_PADDING bytes more than the text has. */
size_t copy_unescaped(struct bytes text, char quote, char *out);
