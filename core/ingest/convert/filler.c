#include "core/ingest/convert/filler.h"

#include <stdio.h>

#include "core/table/column_parse.h"
#include "core/table/value.h"

/* A value that the column's reading could not take. */
struct misfit {
    size_t column; /* in the binding */
    struct bytes text;
    uint64_t line;
};

static struct bytes cell_text(struct column_cells cells, size_t row)
{
    return (struct bytes){cells.text + cells.cells[row].start, cells.cells[row].size};
}

/* Columns are parsed one after another, so the fault to report is the one on the lowest line. */
static bool take_fault(struct filler *filler, uint64_t line)
{
    bool is_first = !filler->fault_line || line < filler->fault_line;
    if (is_first)
        filler->fault_line = line;
    return is_first;
}

static void refuse(const struct filler *filler, struct misfit misfit, enum doubt doubt,
                   struct error *err)
{
    const struct reading *reading = binding_reading(filler->binding, misfit.column);
    struct short_text value = quoted_text(misfit.text);
    error_set(err, ERROR_DATA, "column \"%s\" is %s but holds %s%s%s",
              filler->binding->found.columns[misfit.column].name, type_name(reading->type).text,
              value.text, doubt ? ", and " : "", doubt_cause(doubt));
    if (doubt)
        error_hint(err, "%s", doubt_remedy(doubt));
    else
        error_hint(err,
                   "add %s to read_options.null_values, declare a type that holds it, or "
                   "set type_enforcement: {on_fail: null}",
                   value.text);
}

/* Why a value of the declared kind could still not be read, if that is the case. */
static enum doubt doubt_about(const struct filler *filler, struct misfit misfit)
{
    const struct reading *reading = binding_reading(filler->binding, misfit.column);
    const struct notation *notation = &filler->binding->shape->notation;
    struct bytes text = value_text(misfit.text, reading);
    if (reading->doubt && evidence_add(0, text, reading, notation))
        return reading->doubt;
    if (reading->type.id != TYPE_DATE && reading->type.id != TYPE_TIMESTAMP)
        return DOUBT_NONE;
    struct reading alone = {0};
    reading_settle(&alone, evidence_add(0, text, &alone, notation), notation, false);
    return alone.doubt == DOUBT_SHORT_YEAR ? alone.doubt : DOUBT_NONE;
}

static int judge(struct filler *filler, struct misfit misfit, struct error *err)
{
    const struct binding *binding = filler->binding;
    const struct reading *reading = binding_reading(binding, misfit.column);
    const struct census_column *found = &binding->found.columns[misfit.column];
    if (!filler->shape_is_final &&
        (!reading->declared ||
         !shape_withstands(binding->shape, binding->bound[misfit.column].target, found->seen))) {
        filler->outgrown = true;
        return 0;
    }
    enum doubt doubt = doubt_about(filler, misfit);
    if (doubt || !reading->declared || !binding->table->null_on_fail) {
        if (take_fault(filler, misfit.line))
            refuse(filler, misfit, doubt, err);
        return 0;
    }
    char cause[300];
    snprintf(cause, sizeof cause, "not %s", type_name(reading->type).text);
    filler->bad_values++;
    return reject_log_add(
        filler->rejects,
        &(struct reject){filler->part, misfit.line, found->name, cause, misfit.text}, err);
}

/* The `valid` bytes of the rows to fill say which cells are present. */
static int parse_cells(struct filler *filler, size_t at, struct column_cells cells,
                       const struct notation *notation, const uint64_t *lines, struct error *err)
{
    struct binding *binding = filler->binding;
    struct column *column = &filler->batch->columns[binding->bound[at].target];
    uint32_t *misfits = (void *)buffer_reserve(&filler->misfits, cells.count * sizeof *misfits);
    struct gathered gathered = {&binding->found.columns[at].seen, &binding->bound[at].forms};
    size_t count = column_parse(column, filler->batch->rows, cells, binding_reading(binding, at),
                                notation, gathered, misfits);
    for (size_t i = 0; i < count; i++)
        TRY(judge(filler, (struct misfit){at, cell_text(cells, misfits[i]), lines[misfits[i]]},
                  err));
    return 0;
}

/* Copies the first of `count` items over the others, doubling the run each time. */
static void repeat_first(void *items, size_t width, size_t count)
{
    for (size_t done = 1; done < count; done *= 2)
        memcpy((char *)items + done * width, items, MIN(done, count - done) * width);
}

static int fill_constant(struct filler *filler, size_t at, const struct row_block *block,
                         struct error *err)
{
    struct bound_column bound = filler->binding->bound[at];
    struct column *column = &filler->batch->columns[bound.target];
    size_t first = filler->batch->rows;
    struct bytes value = bytes_of(bound.constant ? bound.constant : "");
    size_t padded_size = value.size + 2 * (size_t)TEXT_PADDING;
    char *padded = memset(buffer_reserve(&filler->constant, padded_size), 0, padded_size);
    memcpy(padded + TEXT_PADDING, value.data, value.size);

    struct notation notation = filler->binding->shape->notation;
    notation.null_value_count = 0;
    struct cell cell = {TEXT_PADDING, (uint32_t)value.size};
    column->valid[first] = bound.constant != NULL;
    TRY(parse_cells(filler, at, (struct column_cells){padded, &cell, 1}, &notation, block->lines,
                    err));
    size_t width = type_width(column->type);
    repeat_first(column->valid + first, 1, block->rows);
    repeat_first((char *)column->values + first * width, width, block->rows);
    return 0;
}

static void check_agreement(struct filler *filler, size_t at, struct column_cells cells,
                            const uint64_t *lines, struct error *err)
{
    const char *constant = filler->binding->bound[at].constant;
    struct bytes expected = bytes_of(constant ? constant : "");
    size_t row = 0;
    while (row < cells.count && bytes_equal(cell_text(cells, row), expected))
        row++;
    if (row == cells.count || !take_fault(filler, lines[row]))
        return;
    error_set(err, ERROR_DATA, "column \"%s\" holds %s, but the file's name or metadata says %s",
              filler->binding->found.columns[at].name, quoted_text(cell_text(cells, row)).text,
              quoted_text(expected).text);
    error_hint(err, "to keep both, give the file's column another name under rename");
}

static int fill_from_text(struct filler *filler, size_t at, const struct row_block *block,
                          struct error *err)
{
    struct binding *binding = filler->binding;
    struct bound_column bound = binding->bound[at];
    evidence *seen = &binding->found.columns[at].seen;
    const struct notation *notation = &binding->shape->notation;
    struct cell *cells = (void *)buffer_reserve(&filler->cells, block->rows * sizeof *cells);
    struct column_cells in = {block->text, cells, block->rows};
    if (filler->outgrown && evidence_is_text(*seen) && !bound.is_constant)
        return 0;
    if (bound.target != INTERNER_ABSENT && !bound.is_constant) {
        reader_column(filler->reader, at, cells,
                      filler->batch->columns[bound.target].valid + filler->batch->rows);
        return parse_cells(filler, at, in, notation, block->lines, err);
    }
    uint8_t *present = (void *)buffer_reserve(&filler->present, block->rows);
    reader_column(filler->reader, at, cells, present);
    if (bound.is_constant)
        check_agreement(filler, at, in, block->lines, err);
    else
        column_survey(in, present, binding_reading(binding, at), notation, seen);
    return 0;
}

int filler_add_block(struct filler *filler, const struct row_block *block, struct error *err)
{
    const struct binding *binding = filler->binding;
    struct batch *batch = filler->batch;
    filler->outgrown |= binding->has_new_columns;
    batch_reserve(batch, block->rows);
    for (size_t i = 0; i < binding->count; i++) {
        if (i < binding->text_count)
            TRY(fill_from_text(filler, i, block, err));
        if (binding->bound[i].is_constant && binding->bound[i].target != INTERNER_ABSENT)
            TRY(fill_constant(filler, i, block, err));
    }
    for (size_t i = 0; i < batch->column_count; i++) {
        if (!binding->fed[i])
            column_set_null(&batch->columns[i], batch->rows, block->rows);
    }
    return filler->fault_line ? -1 : 0;
}

void filler_release(struct filler *filler)
{
    buffer_release(&filler->cells);
    buffer_release(&filler->present);
    buffer_release(&filler->misfits);
    buffer_release(&filler->constant);
}
