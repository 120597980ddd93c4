#include "core/map/sheet.h"

#include "core/base/interner.h"
#include "core/base/utf8.h"

enum { BATCH_ROWS = 64 << 10, BATCH_BYTES = 16 << 20 };

#define EXACT_IN_DOUBLE (INT64_C(1) << 53)

struct sheet_column {
    bool is_own, is_typed;
    bool is_mixed;      /* of types that only text holds, JSON among them */
    bool has_wide_ints; /* that a DOUBLE would round */
};

struct sheet {
    struct print_target target;
    bool wants_pickles;
    struct field *fields;
    struct sheet_column *columns;
    size_t count;
    struct interner names; /* of values' columns */
    size_t *positions;     /* by a name's number */
    bool *holds_json;

    struct printer *printer;
    struct batch *batch;
    size_t first; /* of the rows being filled */
    struct buffer room, text;
    struct arena arena;
};

struct sheet *sheet_create(struct print_target target, bool wants_pickles)
{
    struct sheet *sheet = memory_new(1, sizeof *sheet);
    *sheet = (struct sheet){target, .wants_pickles = wants_pickles};
    return sheet;
}

void sheet_destroy(struct sheet *sheet)
{
    if (!sheet)
        return;
    printer_destroy(sheet->printer);
    batch_destroy(sheet->batch);
    interner_release(&sheet->names);
    buffer_release(&sheet->room);
    buffer_release(&sheet->text);
    arena_release(&sheet->arena);
    free(sheet->fields);
    free(sheet->columns);
    free(sheet->positions);
    free(sheet);
}

static size_t column_add(struct sheet *sheet, struct field field, bool is_own)
{
    sheet->fields = memory_resize(sheet->fields, sheet->count + 1, sizeof *sheet->fields);
    sheet->columns = memory_resize(sheet->columns, sheet->count + 1, sizeof *sheet->columns);
    sheet->fields[sheet->count] = field;
    sheet->columns[sheet->count] = (struct sheet_column){.is_own = is_own};
    return sheet->count++;
}

size_t sheet_declare(struct sheet *sheet, const char *name, enum type_id type)
{
    return column_add(sheet, (struct field){name, {.id = type}}, true);
}

static int column_next(const struct sheet *sheet, struct value *value, struct value_column *column,
                       struct error *err)
{
    int found;
    while ((found = value_next_column(value, column, err)) > 0)
        if ((column->kind == KIND_PICKLE) == sheet->wants_pickles)
            break;
    return found;
}

static bool is_real(struct type type)
{
    return type.id == TYPE_BIGINT || type.id == TYPE_FLOAT || type.id == TYPE_DOUBLE;
}

static int64_t integer_at(const struct value_column *column, size_t row)
{
    int64_t integer;
    memcpy(&integer, column->values + row * sizeof integer, sizeof integer);
    return integer;
}

static void type_widen(struct sheet_column *known, struct type *type,
                       const struct value_column *column, size_t rows)
{
    for (size_t row = 0; column->type.id == TYPE_BIGINT && row < rows; row++) {
        int64_t integer = integer_at(column, row);
        known->has_wide_ints |= integer > EXACT_IN_DOUBLE || integer < -EXACT_IN_DOUBLE;
    }
    struct type other = column->type;
    if (!known->is_typed || type_equal(*type, other))
        *type = other;
    else if (is_real(*type) && is_real(other))
        type->id = TYPE_DOUBLE;
    else if (type->id == TYPE_DECIMAL && other.id == TYPE_DECIMAL)
        type->scale = MAX(type->scale, other.scale);
    else
        known->is_mixed = true;
    known->is_typed = true;
    known->is_mixed |=
        column->kind == KIND_JSON || (type->id == TYPE_DOUBLE && known->has_wide_ints);
    if (known->is_mixed)
        *type = (struct type){
            .id = type->id == TYPE_BINARY || other.id == TYPE_BINARY ? TYPE_BINARY : TYPE_STRING};
}

int sheet_survey(struct sheet *sheet, struct value value, struct error *err)
{
    struct value_column column;
    int found;
    while ((found = column_next(sheet, &value, &column, err)) > 0) {
        uint32_t known = sheet->names.count;
        uint32_t number = interner_add(&sheet->names, bytes_of(column.name));
        if (number == MAX_COLUMNS) {
            error_set(err, ERROR_FAILED, "the results have over %d columns", MAX_COLUMNS);
            return error_hint(err, "each key of a returned dict is a column: return a list");
        }
        if (number == known) {
            sheet->positions = memory_resize(sheet->positions, known + 1, sizeof *sheet->positions);
            sheet->positions[number] =
                column_add(sheet, (struct field){.name = sheet->names.items[number].data}, false);
        }
        size_t at = sheet->positions[number];
        if (column.kind != KIND_NULL)
            type_widen(&sheet->columns[at], &sheet->fields[at].type, &column, value.rows);
    }
    return found;
}

int sheet_start(struct sheet *sheet, struct error *err)
{
    /* No format can hold a table without columns. */
    if (!sheet->count)
        sheet_declare(sheet, "value", TYPE_STRING);
    sheet->holds_json = arena_new(&sheet->arena, sheet->count, sizeof *sheet->holds_json);
    for (size_t at = 0; at < sheet->count; at++) {
        struct field *field = &sheet->fields[at];
        while (sheet->columns[at].is_own &&
               interner_find(&sheet->names, bytes_of(field->name)) != INTERNER_ABSENT)
            field->name = arena_format(&sheet->arena, "_%s", field->name);
        sheet->holds_json[at] = sheet->columns[at].is_mixed && sheet->target.format == PRINT_JSON;
        if (sheet->holds_json[at])
            field->type.id = TYPE_STRING;
    }
    struct schema schema = {sheet->fields, sheet->count};
    sheet->batch = batch_create(schema);
    sheet->printer = printer_create(sheet->target, schema, sheet->holds_json, err);
    return sheet->printer ? 0 : -1;
}

int sheet_add_rows(struct sheet *sheet, size_t rows, struct error *err)
{
    struct batch *batch = sheet->batch;
    if (batch->rows >= BATCH_ROWS || batch_bytes(batch) >= BATCH_BYTES) {
        TRY(printer_add(sheet->printer, batch, err));
        batch_clear(batch);
    }
    batch_reserve(batch, rows);
    for (size_t at = 0; at < sheet->count; at++)
        column_set_null(&batch->columns[at], batch->rows, rows);
    sheet->first = batch->rows;
    batch->rows += rows;
    return 0;
}

static void cells_fill(struct sheet *sheet, size_t at, const void *cell)
{
    struct column *column = &sheet->batch->columns[at];
    size_t width = type_width(column->type);
    for (size_t row = sheet->first; row < sheet->batch->rows; row++) {
        column->valid[row] = 1;
        memcpy((char *)column->values + row * width, cell, width);
    }
}

void sheet_set_text(struct sheet *sheet, size_t column, struct bytes text)
{
    sheet->text.size = 0;
    for (size_t valid; text.size; text = (struct bytes){text.data + valid, text.size - valid}) {
        valid = utf8_valid_size(text);
        buffer_append(&sheet->text, text.data, valid);
        if (valid < text.size) {
            buffer_format(&sheet->text, "\xef\xbf\xbd");
            valid++;
        }
    }
    uint32_t code = texts_add(&sheet->batch->columns[column].texts, buffer_bytes(&sheet->text));
    cells_fill(sheet, column, &code);
}

void sheet_set_number(struct sheet *sheet, size_t column, double number)
{
    if (sheet->fields[column].type.id == TYPE_DOUBLE)
        cells_fill(sheet, column, &number);
    else
        cells_fill(sheet, column, &(int64_t){(int64_t)number});
}

static double real_at(const struct value_column *column, size_t row)
{
    if (column->type.id == TYPE_BIGINT)
        return (double)integer_at(column, row);
    float single;
    memcpy(&single, column->values + row * sizeof single, sizeof single);
    return single;
}

static int decimal_rescale(const struct value_column *column, size_t row, int scale, int128 *cell,
                           struct error *err)
{
    const int128 limit = (int128)UINT64_C(10000000000000000000) * INT64_C(1000000000000000000);
    memcpy(cell, column->values + row * sizeof *cell, sizeof *cell);
    for (int digits = column->type.scale; digits < scale; digits++, *cell *= 10)
        if (*cell >= limit || *cell <= -limit)
            return error_set(err, ERROR_FAILED, "the decimals in column %s need over %d digits",
                             quoted_text(bytes_of(column->name)).text, DECIMAL_MAX_DIGITS);
    return 0;
}

static uint32_t text_code(struct sheet *sheet, size_t at, const struct value_column *from,
                          size_t row)
{
    struct texts *texts = &sheet->batch->columns[at].texts;
    if (!sheet->holds_json[at])
        return texts_add(texts, value_cell_text(from, row, &sheet->room));
    sheet->text.size = 0;
    value_cell_json(from, row, &sheet->room, &sheet->text);
    return texts_add(texts, buffer_bytes(&sheet->text));
}

static int column_copy(struct sheet *sheet, size_t at, const struct value_column *from, size_t rows,
                       struct error *err)
{
    struct column *to = &sheet->batch->columns[at];
    void *cells = (char *)to->values + sheet->first * type_width(to->type);
    memcpy(to->valid + sheet->first, from->valid, rows);
    bool is_same = !type_is_text(to->type) && type_equal(to->type, from->type);
    for (size_t row = 0, width = type_width(to->type); row < rows; row++) {
        if (!from->valid[row])
            continue;
        if (is_same)
            memcpy((char *)cells + row * width, from->values + row * width, width);
        else if (type_is_text(to->type))
            ((uint32_t *)cells)[row] = text_code(sheet, at, from, row);
        else if (to->type.id == TYPE_DOUBLE)
            ((double *)cells)[row] = real_at(from, row);
        else
            TRY(decimal_rescale(from, row, to->type.scale, (int128 *)cells + row, err));
    }
    return 0;
}

int sheet_set_value(struct sheet *sheet, struct value value, struct error *err)
{
    struct value_column column;
    int found;
    while ((found = column_next(sheet, &value, &column, err)) > 0) {
        size_t at = sheet->positions[interner_find(&sheet->names, bytes_of(column.name))];
        if (column.kind != KIND_NULL)
            TRY(column_copy(sheet, at, &column, value.rows, err));
    }
    return found;
}

int sheet_finish(struct sheet *sheet, struct error *err)
{
    TRY(printer_add(sheet->printer, sheet->batch, err));
    return printer_finish(sheet->printer, err);
}
