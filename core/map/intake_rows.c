/* The rows of a delimited file as inputs. A command gets each cell as it was written. A function
 * gets numbers and booleans where ingest would infer them, so the file is read twice. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/map/intake.h"
#include "core/read/reader.h"
#include "core/table/column_parse.h"
#include "core/table/value.h"
#include "core/write/escape.h"

struct row_column {
    struct buffer cells, present; /* of the current block */
    evidence seen;
    struct reading reading;
};

struct rows {
    struct intake *intake;
    struct input_file file;
    struct reader *reader;
    struct notation notation;
    struct row_column *columns;
    struct input_field *fields;
    size_t count;
    struct buffer json;
};

static const struct cell *column_cells(const struct row_column *column)
{
    return (const void *)column->cells.data;
}

static int block_survey(struct rows *rows, const struct row_block *block, struct error *err)
{
    (void)err;
    for (struct row_column *column = rows->columns; column < rows->columns + rows->count; column++)
        column_survey((struct column_cells){block->text, column_cells(column), block->rows},
                      (uint8_t *)column->present.data, &column->reading, &rows->notation,
                      &column->seen);
    return 0;
}

static void cell_put(struct rows *rows, const struct row_column *column, size_t row,
                     struct bytes text)
{
    struct type type = column->reading.type;
    bool is_typed = type.id == TYPE_BIGINT || type.id == TYPE_DOUBLE || type.id == TYPE_BOOLEAN;
    uint64_t value;
    if (!column->present.data[row] ||
        (is_typed && (!text.size ||
                      value_parse(text, &column->reading, &rows->notation, &value) != VALUE_READ)))
        buffer_format(&rows->json, "null");
    else if (is_typed) /* Python's JSON has NaN and Infinity, spelled as here. */
        column_format(&(struct column){type, .values = &value}, 0, &rows->json);
    else
        escape_json(&rows->json, text);
}

static int block_store(struct rows *rows, const struct row_block *block, struct error *err)
{
    for (size_t row = 0; row < block->rows; row++) {
        rows->json.size = 0;
        for (size_t at = 0; at < rows->count; at++) {
            const struct row_column *column = &rows->columns[at];
            struct cell cell =
                column->present.data[row] ? column_cells(column)[row] : (struct cell){0};
            rows->fields[at].text = (struct bytes){block->text + cell.start, cell.size};
            buffer_format(&rows->json, at ? ", " : "{");
            escape_json(&rows->json, bytes_of(rows->fields[at].name));
            buffer_format(&rows->json, ": ");
            cell_put(rows, column, row, rows->fields[at].text);
        }
        buffer_append_byte(&rows->json, '}');
        rows->intake->line = block->lines[row];
        struct input input = {buffer_bytes(&rows->json), true, true, rows->fields, rows->count};
        TRY(intake_add(rows->intake, 'j', &input, err));
    }
    return 0;
}

typedef int (*block_visitor)(struct rows *rows, const struct row_block *block, struct error *err);

/* The reader's hints name keys of a table's config. */
static int reader_fail(struct rows *rows, struct error *err)
{
    if (strstr(err->hint, "read_options"))
        error_hint(err, "give one line of names, and then rows with a cell for each");
    rows->intake->line = reader_progress(rows->reader)->error_line;
    return -1;
}

static void columns_name(struct rows *rows)
{
    const char *const *names = reader_names(rows->reader, &rows->count);
    if (!rows->columns) {
        rows->columns = memory_new(rows->count, sizeof *rows->columns);
        rows->fields = memory_new(rows->count, sizeof *rows->fields);
    }
    for (size_t at = 0; at < rows->count; at++)
        rows->fields[at].name = names[at];
}

static int blocks_visit(struct rows *rows, struct source *source, block_visitor visit,
                        struct error *err)
{
    struct member member;
    int found = source_next(source, &member, err);
    if (found <= 0)
        return found;
    if (reader_start(rows->reader, source, (struct span){0, UINT64_MAX, true}, err) < 0)
        return reader_fail(rows, err);
    columns_name(rows);
    for (struct row_block block; (found = reader_next(rows->reader, &block, err)) > 0;) {
        for (size_t at = 0; at < rows->count; at++) {
            struct row_column *column = &rows->columns[at];
            reader_column(rows->reader, at,
                          (void *)buffer_reserve(&column->cells, block.rows * sizeof(struct cell)),
                          (uint8_t *)buffer_reserve(&column->present, block.rows));
        }
        TRY(visit(rows, &block, err));
    }
    return found < 0 ? reader_fail(rows, err) : source_check_unchanged(source, err);
}

static int file_visit(struct rows *rows, block_visitor visit, struct error *err)
{
    struct source *source = source_open(&table_config_defaults, &rows->file, err);
    int result = source ? blocks_visit(rows, source, visit, err) : -1;
    source_destroy(source);
    return result;
}

static int rows_read(struct rows *rows, const char *copy, struct error *err)
{
    struct stat info;
    const char *path = rows->intake->source->path;
    if (strcmp(path, "-") == 0 || stat(path, &info) < 0 || !S_ISREG(info.st_mode)) {
        TRY(intake_copy(rows->intake, path = copy, err));
        if (stat(path, &info) < 0)
            return error_system(err, "cannot read %s", path);
    }
    rows->file = (struct input_file){.path = path,
                                     .size = (uint64_t)info.st_size,
                                     .modified_ns = time_ns(info.st_mtim),
                                     .changed_ns = time_ns(info.st_ctim)};
    if (!rows->intake->source->command.count) {
        TRY(file_visit(rows, block_survey, err));
        bool has_decimal_commas = false;
        for (size_t at = 0; at < rows->count; at++)
            has_decimal_commas |=
                evidence_has_decimal_comma(rows->columns[at].seen, &rows->notation);
        for (size_t at = 0; at < rows->count; at++)
            reading_settle(&rows->columns[at].reading, rows->columns[at].seen, &rows->notation,
                           has_decimal_commas);
    }
    TRY(file_visit(rows, block_store, err));
    for (enum skip_reason reason = 0; reason < SKIP_QUARANTINED; reason++) {
        uint64_t lines = reader_progress(rows->reader)->skipped[reason];
        if (lines)
            message_print("--inputs: skipped %" PRIu64 " line%s %s", lines, plural(lines),
                          skip_reason_text(reason));
    }
    return 0;
}

int intake_read_rows(struct intake *intake, struct error *err)
{
    struct rows rows = {.intake = intake,
                        .reader = reader_create(&table_config_defaults, NULL, NULL),
                        .notation = notation_of(0, 0, NULL)};
    char *copy = string_format("%s/rows.csv", intake->work);
    int result = rows_read(&rows, copy, err);
    unlink(copy);
    free(copy);
    for (size_t at = 0; at < rows.count; at++) {
        buffer_release(&rows.columns[at].cells);
        buffer_release(&rows.columns[at].present);
    }
    free(rows.columns);
    free(rows.fields);
    buffer_release(&rows.json);
    reader_destroy(rows.reader);
    return result;
}
