#include "core/ingest/convert/filler.h"

#include <stdio.h>

#include "core/base/utf8.h"
#include "core/table/column_parse.h"
#include "core/table/value.h"

/* A value that the column's reading could not take. */
struct misfit {
    size_t column; /* in the binding */
    struct bytes text;
    uint64_t line;
};

/* Columns are parsed one after another, so the fault to report is the one on the lowest line. */
static bool take_fault(struct filler *filler, uint64_t line)
{
    bool is_first = !filler->fault_line || line < filler->fault_line;
    if (is_first)
        filler->fault_line = line;
    return is_first;
}

/* Whether the value is a number, in a style that another value of its column rules out. */
static bool has_other_marks(const struct reading *reading, const struct notation *notation,
                            struct bytes text)
{
    struct numeral numeral;
    if (!reading->style.decimal || notation->style_given ||
        numeral_scan(text, reading->style, &numeral))
        return false;
    for (size_t i = 0; i < notation->style_count; i++)
        if (numeral_scan(text, notation->styles[i], &numeral))
            return true;
    return false;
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
    else if (has_other_marks(reading, &filler->binding->shape->notation, misfit.text))
        error_hint(err, "the column mixes decimal marks; set read_options.decimal to the right "
                        "one, and the next run names a value that has the other");
    else if (reading->type.id == TYPE_DATE || reading->type.id == TYPE_TIMESTAMP)
        error_hint(err,
                   "if it is a date, set read_options.date_format or declare a type that holds it; "
                   "if not, add %s to read_options.null_values",
                   value.text);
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
    /* One odd value must not turn all those with the other decimal mark into nulls. */
    if (doubt || !reading->declared || !binding->table->null_on_fail ||
        has_other_marks(reading, &binding->shape->notation, misfit.text)) {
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

/* How some cells are written, and where what they show goes. */
struct spelling {
    const struct reading *reading;
    const struct notation *notation;
    struct gathered gathered;
};

static struct spelling spelling_of(const struct filler *filler, size_t at,
                                   const struct notation *notation)
{
    struct binding *binding = filler->binding;
    return (struct spelling){binding_reading(binding, at),
                             notation,
                             {&binding->found.columns[at].seen, &binding->bound[at].forms}};
}

static struct column *target_of(const struct filler *filler, size_t at)
{
    return &filler->batch->columns[filler->binding->bound[at].target];
}

/* The `valid` bytes of the rows to fill say which cells are present. */
static int parse_cells(struct filler *filler, size_t at, struct column_cells cells,
                       struct spelling spelling, const uint64_t *lines, struct error *err)
{
    uint32_t *misfits = (void *)buffer_reserve(&filler->misfits, cells.count * sizeof *misfits);
    size_t count = column_parse(target_of(filler, at), filler->batch->rows, cells, spelling.reading,
                                spelling.notation, spelling.gathered, misfits);
    for (size_t i = 0; i < count; i++)
        TRY(judge(filler,
                  (struct misfit){at, column_cells_at(cells, misfits[i]), lines[misfits[i]]}, err));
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
    TRY(parse_cells(filler, at, (struct column_cells){padded, &cell, 1},
                    spelling_of(filler, at, &notation), block->lines, err));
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
    while (row < cells.count && bytes_equal(column_cells_at(cells, row), expected))
        row++;
    if (row == cells.count || !take_fault(filler, lines[row]))
        return;
    error_set(err, ERROR_DATA, "column \"%s\" holds %s, but the file's name or metadata says %s",
              filler->binding->found.columns[at].name,
              quoted_text(column_cells_at(cells, row)).text, quoted_text(expected).text);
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
    bool is_stored = bound.target != INTERNER_ABSENT && !bound.is_constant;
    uint8_t *present = is_stored ? target_of(filler, at)->valid + filler->batch->rows
                                 : (uint8_t *)buffer_reserve(&filler->present, block->rows);
    if (input_reader_cells(filler->reader, at, cells, present))
        binding_note_strings(binding, at);
    if (is_stored)
        return parse_cells(filler, at, in, spelling_of(filler, at, notation), block->lines, err);
    if (bound.is_constant)
        check_agreement(filler, at, in, block->lines, err);
    else
        column_survey(in, present, binding_reading(binding, at), notation, seen);
    return 0;
}

static int drop_invalid_text(struct filler *filler, size_t at, struct column_cells cells,
                             const uint64_t *lines, struct error *err)
{
    for (size_t row = 0; row < cells.count; row++) {
        struct bytes text = column_cells_at(cells, row);
        if (utf8_valid_size(text) == text.size)
            continue;
        target_of(filler, at)->valid[filler->batch->rows + row] = 0;
        TRY(judge(filler, (struct misfit){at, text, lines[row]}, err));
    }
    return 0;
}

static void drop_null_values(struct filler *filler, struct column *column, struct typed_rows rows)
{
    size_t first = filler->batch->rows;
    evidence unused = 0;
    column_survey(typed_cells_of(&filler->typed, rows), column->valid + first,
                  &(struct reading){.declared = true}, &filler->binding->shape->notation, &unused);
    for (size_t row = first; row < first + rows.count; row++)
        if (!column->valid[row])
            column_set_null(column, row, 1);
}

/* A value reaches another type by way of its text, and so under the rules of text. */
static int convert_typed(struct filler *filler, size_t at, struct typed_rows rows,
                         const uint64_t *lines, struct error *err)
{
    struct column *column = target_of(filler, at);
    struct column_cells cells = typed_cells_of(&filler->typed, rows);
    memcpy(column->valid + filler->batch->rows, rows.column.valid, rows.count);
    if (rows.type.id == TYPE_BINARY && column->type.id == TYPE_STRING)
        TRY(drop_invalid_text(filler, at, cells, lines, err));
    const struct notation *given = &filler->binding->shape->notation;
    if (type_is_text(rows.type) && binding_reading(filler->binding, at)->declared)
        return parse_cells(filler, at, cells, spelling_of(filler, at, given), lines, err);
    struct notation plain = notation_of('.', 0, NULL);
    plain.null_values = given->null_values;
    plain.null_value_count = given->null_value_count;
    struct reading reading = {.type = column->type, .declared = true, .style = plain.styles[0]};
    struct spelling spelling = {&reading, &plain, {&(evidence){0}, &(unsigned){0}}};
    return parse_cells(filler, at, cells, spelling, lines, err);
}

static int fill_from_typed(struct filler *filler, size_t at, struct type type,
                           const struct row_block *block, struct error *err)
{
    struct binding *binding = filler->binding;
    struct typed_rows rows = {type, input_reader_values(filler->reader, at), block->text,
                              block->rows};
    if (binding->bound[at].is_constant) {
        check_agreement(filler, at, typed_cells_of(&filler->typed, rows), block->lines, err);
        return 0;
    }
    typing_add(&binding->found.columns[at].typing, type, rows.column, rows.count);
    if (binding->bound[at].target == INTERNER_ABSENT)
        return 0;
    if (!typed_rows_copy(rows, target_of(filler, at), filler->batch->rows))
        return convert_typed(filler, at, rows, block->lines, err);
    if (binding->shape->notation.null_value_count)
        drop_null_values(filler, target_of(filler, at), rows);
    return 0;
}

int filler_add_block(struct filler *filler, const struct row_block *block, struct error *err)
{
    const struct binding *binding = filler->binding;
    struct batch *batch = filler->batch;
    const struct type *types = input_reader_types(filler->reader);
    filler->outgrown |= binding->has_new_columns;
    batch_reserve(batch, block->rows);
    for (size_t i = 0; i < binding->count; i++) {
        if (i < binding->text_count)
            TRY(types ? fill_from_typed(filler, i, types[i], block, err)
                      : fill_from_text(filler, i, block, err));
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
    typed_cells_release(&filler->typed);
}
