/* CSV, TSV and their kin. */
#include <ctype.h>

#include "core/read/cells.h"
#include "core/read/format.h"

static int stray_error(struct error *err)
{
    error_set(err, ERROR_DATA, "a quoted value is not closed, or text follows its closing quote");
    return error_hint(err, "double each quote inside a quoted value; if quotes in this file are "
                           "only text, set read_options.quote: none");
}

static bool schema_gives_names(const struct table_config *table)
{
    return !table->read.header && table->declared.count > 0;
}

static int check_header(struct reader *reader, struct error *err)
{
    struct bytes text = record_text(&reader->scan, reader->dialect.header);
    size_t valid = reader_valid_size(reader, text);
    if (valid < text.size)
        return reader_invalid_byte(reader, text.data[valid], err);
    if (!record_has_stray(&reader->scan, reader->dialect.header))
        return 0;
    if (text.data[0] != '{' && text.data[0] != '[')
        return stray_error(err);
    error_set(err, ERROR_DATA, "this looks like JSON, but was read as delimited text");
    return error_hint(err, "set format: json; if it is not JSON, set read_options.quote: none");
}

/* Returns whether the names were last made from the same header, and remembers this one. */
static bool header_is_known(struct reader *reader)
{
    const struct dialect *dialect = &reader->dialect;
    struct buffer key = {0};
    wire_put(&key, dialect->columns);
    wire_put(&key, (uint8_t)dialect->syntax.delimiter);
    wire_put(&key, reader->charset != NULL);
    wire_put_bytes(&key, record_text(&reader->scan, dialect->header));
    bool known = bytes_equal(buffer_bytes(&key), buffer_bytes(&reader->names_key));
    buffer_release(&reader->names_key);
    reader->names_key = key;
    return known;
}

static void take_names(struct reader *reader)
{
    const struct scan *scan = &reader->scan;
    struct record header = reader->dialect.header;
    struct buffer room = {0};
    char *unquoted = memory_resize(NULL, header.end - header.start + TEXT_PADDING, 1),
         *spare = unquoted;
    names_release(&reader->names);
    for (size_t i = 0; i < reader->dialect.columns; i++) {
        struct bytes name = bytes_of("");
        if (i < header.fields)
            name = field_unquote(scan, record_field(scan, header, i), &spare);
        names_add(&reader->names, reader_decode(reader, name, &room));
    }
    names_make_distinct(&reader->names);
    buffer_release(&room);
    free(unquoted);
}

/* One name, or names such as 0,1,2, could well be a row's values too. */
static void keep_header(struct reader *reader)
{
    struct bytes text = record_text(&reader->scan, reader->dialect.header);
    bool has_letter = false;
    for (size_t i = 0; i < text.size && !has_letter; i++)
        has_letter = isalpha((uint8_t)text.data[i]) || text.data[i] & 0x80;
    reader->header.size = 0;
    if (reader->table->read.header && reader->dialect.columns > 1 && has_letter)
        buffer_append(&reader->header, text.data, text.size);
}

static bool repeats_header(const struct reader *reader, const struct record *record)
{
    struct bytes text = record_text(&reader->scan, *record);
    if (!reader->header.size ||
        (text.data[0] != reader->header.data[0] && text.data[0] != BYTE_ORDER_MARK[0]))
        return false;
    size_t mark = byte_order_mark_size(text);
    return bytes_equal((struct bytes){text.data + mark, text.size - mark},
                       buffer_bytes(&reader->header));
}

/* Last columns with no name and no early value pass for trailing delimiters, unless the config
 * speaks of them. */
static void keep_configured_columns(struct dialect *dialect, const struct table_config *table)
{
    for (size_t i = MIN(dialect->header.fields, dialect->fields); i > dialect->columns; i--)
        if (i <= MAX_COLUMNS && names_config_has_unnamed(table, i))
            dialect->columns = i;
}

static int delimited_start(struct reader *reader, char delimiter, struct error *err)
{
    const struct table_config *table = reader->table;
    bool declared = schema_gives_names(table);
    const struct source *source = reader->window.source;
    if (declared && (reader->names.count == 0 || table->hive_partitioning))
        names_set_declared(&reader->names, table, source_path(source), source_member(source)->name);
    struct dialect_request request = {
        .options = &table->read,
        .delimiter = table->read.delimiter ? table->read.delimiter : delimiter,
        .usual_delimiter = source_member(source)->format == INPUT_TSV ? '\t' : ',',
        .columns = declared ? reader->names.count : 0,
    };
    struct dialect *dialect = &reader->dialect;
    int result = dialect_find(dialect, request, &reader->window, &reader->scan, err);
    if (result < 0 && dialect->syntax.delimiter == 0)
        return -1;
    if (result < 0 || check_header(reader, err) < 0) {
        reader->progress.error_line = reader->progress.lines + dialect->lines_above + 1;
        return -1;
    }
    keep_configured_columns(dialect, table);
    if (!declared && !header_is_known(reader))
        take_names(reader);
    keep_header(reader);
    reader->progress.skipped[SKIP_PREAMBLE] += dialect->lines_above;
    reader->progress.lines += dialect->lines_above + dialect->header.lines;
    window_pass(&reader->window, dialect->header.next);
    return 0;
}

static int width_error(const struct reader *reader, struct record record, struct error *err)
{
    const struct dialect *dialect = &reader->dialect;
    if (record.fields == dialect->fields) {
        size_t used = record_used_fields(&reader->scan, record);
        error_set(err, ERROR_DATA, "the row has a value in field %zu, but there are %zu columns",
                  used, dialect->columns);
        if (used > dialect->header.fields)
            return error_hint(err, "mend the row or set read_options.on_bad_row: quarantine");
        return error_hint(err,
                          "that field has no name and is empty in the first rows; to keep it, set "
                          "rename: {column_%zu: NAME}",
                          used);
    }
    error_set(err, ERROR_DATA, "the row has %u field%s, but %zu %s expected%s", record.fields,
              plural(record.fields), dialect->fields, dialect->fields == 1 ? "is" : "are",
              dialect->fields > dialect->columns ? ", counting the empty last one" : "");
    if (schema_gives_names(reader->table))
        return error_hint(err, "with header: false, the schema names the fields in order, besides "
                               "any columns from metadata, naming_pattern or hive_partitioning; "
                               "for a bad row, set read_options.on_bad_row: quarantine");
    return error_hint(err, "mend the row or set read_options.on_bad_row: quarantine; if the "
                           "header or delimiter was mistaken, set read_options.skip or delim");
}

static int delimited_judge(const struct reader *reader, const struct record *record,
                           struct error *err)
{
    const struct scan *scan = &reader->scan;
    const struct dialect *dialect = &reader->dialect;
    char first = scan->text[record->start];
    if (((uint8_t)first <= ' ' || first == scan->syntax.delimiter) &&
        record_is_blank(scan, *record))
        return SKIP_BLANK;
    if (repeats_header(reader, record))
        return SKIP_HEADER_AGAIN;
    if (scan->strays.count > 0 && record_has_stray(scan, *record)) {
        stray_error(err);
        return VERDICT_BAD_QUOTES;
    }
    if (record->fields == dialect->fields &&
        (record->fields == dialect->columns ||
         record_used_fields(scan, *record) <= dialect->columns))
        return VERDICT_ROW;
    width_error(reader, *record, err);
    return VERDICT_BAD;
}

/* Sorts the scan's untidy fields by column. */
static size_t delimited_finish_block(struct reader *reader)
{
    const struct positions *untidy = &reader->scan.untidy;
    struct positions *lists = &reader->chore_lists;
    size_t columns = reader->dialect.columns, row = 0;
    lists->items = memory_grow(lists->items, &lists->capacity, columns, sizeof *lists->items);
    memset(lists->items, 0, columns * sizeof *lists->items);
    reader->chores =
        memory_grow(reader->chores, &reader->chore_capacity, untidy->count, sizeof(struct chore));
    for (uint32_t i = 0; i < untidy->count; i++) {
        while (row + 1 < reader->rows && reader->firsts[row + 1] <= untidy->items[i])
            row++;
        uint32_t column = untidy->items[i] - reader->firsts[row];
        if (column < columns) {
            reader->chores[i] = (struct chore){(uint32_t)row, lists->items[column]};
            lists->items[column] = i + 1;
        }
    }
    return reader->scan.size;
}

static void first_cells(const struct reader *reader, struct cell *restrict cells,
                        uint8_t *restrict present)
{
    for (size_t row = 0; row < reader->rows; row++) {
        uint32_t start = reader->starts[row];
        cells[row] = (struct cell){start, reader->scan.ends.items[reader->firsts[row]] - start};
        present[row] = cells[row].size != 0;
    }
}

static void delimited_column(struct reader *reader, size_t column, struct cell *cells,
                             uint8_t *present)
{
    const struct scan *scan = &reader->scan;
    if (column == 0)
        first_cells(reader, cells, present);
    else
        cells_between(scan->ends.items + column, reader->firsts, reader->rows, cells, present);
    if (scan->has_quotes)
        cells_unquote(scan->text, scan->syntax.quote, reader->rows, cells);

    for (uint32_t i = reader->chore_lists.items[column]; i; i = reader->chores[i - 1].next) {
        uint32_t row = reader->chores[i - 1].row;
        struct record record = {.start = reader->starts[row], .first = reader->firsts[row]};
        struct bytes field = record_field(scan, record, column);
        present[row] = field.size > 0;
        field = field_unquote(scan, field, &reader->spare);
        cells[row] = (struct cell){(uint32_t)(field.data - scan->text), (uint32_t)field.size};
    }
}

const struct text_format delimited_format = {delimited_start, delimited_judge,
                                             delimited_finish_block, delimited_column};
