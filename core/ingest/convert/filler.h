/* Fills a batch from blocks of text, and judges the values that do not fit their column. */
#pragma once

#include "core/ingest/convert/binding.h"
#include "core/ingest/convert/rejects.h"
#include "core/ingest/convert/typed_cells.h"
#include "core/table/batch.h"

/* Zero it, and set the first group of members. It borrows what they point to. */
struct filler {
    struct binding *binding;
    struct input_reader *reader;
    struct batch *batch;
    struct reject_log *rejects;
    bool shape_is_final; /* all evidence is in, so every misfit is a bad value */
    uint64_t part;       /* for rejects */

    bool outgrown; /* the rows need another shape: from then on they serve only as evidence */
    uint64_t bad_values;
    uint64_t fault_line;

    struct buffer cells, present, misfits, constant;
    struct typed_cells typed;
};

/* Fills rows from batch->rows on, and leaves that count for the caller to advance. A bad value is
 * ERROR_DATA with no place: see fault_line. */
int filler_add_block(struct filler *filler, const struct row_block *block,
                     struct error *err) MUST_CHECK;
void filler_release(struct filler *filler);
