#include "core/read/json_reader.h"

#include "core/base/utf8.h"

#include <stdlib.h>

static void forget_names(struct json_reader *reader)
{
    names_release(&reader->names);
    interner_release(&reader->spellings);
    interner_release(&reader->folded);
}

void json_reader_release(struct json_reader *reader)
{
    forget_names(reader);
    for (size_t i = 0; i < reader->columns_made; i++) {
        free(reader->columns[i].cells);
        free(reader->columns[i].present);
    }
    free(reader->columns);
    free(reader->column_of_spelling);
    transcoder_destroy(reader->transcoder);
    json_records_release(&reader->records);
}

int json_reader_start(struct json_reader *reader, struct source *source, struct span span,
                      struct error *err)
{
    const char *encoding = reader->table->read.encoding;
    forget_names(reader);
    reader->progress = (struct reader_progress){0};
    if (encoding && !reader->transcoder && !(reader->transcoder = transcoder_create(encoding, err)))
        return -1;
    window_open(&reader->records.window, source, reader->transcoder);
    TRY(json_records_start(&reader->records, span, err));
    reader->progress.start = reader->records.window.offset;
    return 0;
}

bool json_reader_can_split(const struct json_reader *reader)
{
    return !reader->transcoder && reader->records.place.layout == JSON_LINES;
}

static void clear_column(struct json_column *column, size_t rows)
{
    memset(column->cells, 0, rows * sizeof *column->cells);
    memset(column->present, 0, rows);
    column->has_strings = false;
}

static void add_column(struct json_reader *reader, struct bytes name)
{
    size_t at = reader->names.count;
    names_add(&reader->names, name);
    if (at == reader->columns_made) {
        reader->columns = memory_grow(reader->columns, &reader->column_capacity,
                                      ++reader->columns_made, sizeof *reader->columns);
        reader->columns[at] =
            (struct json_column){.cells = memory_resize(NULL, JSON_BLOCK_ROWS, sizeof(struct cell)),
                                 .present = memory_resize(NULL, JSON_BLOCK_ROWS, 1)};
    }
    clear_column(&reader->columns[at], reader->records.count);
}

static void add_spelling(struct json_reader *reader, uint32_t number, struct bytes key)
{
    struct buffer name = {0}, folded = {0};
    buffer_append(&name, key.data, key.size);
    name.size = json_unescape(buffer_string(&name), name.size);
    struct bytes shown = bytes_of(buffer_string(&name));
    name_fold(shown, &folded);
    if (!folded.size)
        name_fold(shown = bytes_of("unnamed"), &folded);
    uint32_t column = interner_add(&reader->folded, buffer_bytes(&folded));
    if (column == reader->names.count)
        add_column(reader, shown);
    reader->column_of_spelling = memory_grow(reader->column_of_spelling, &reader->spelling_capacity,
                                             number + 1, sizeof column);
    reader->column_of_spelling[number] = column;
    buffer_release(&name);
    buffer_release(&folded);
}

/* Objects mostly have the same keys in the same order, so `guess` is mostly right. */
static inline uint32_t find_spelling(struct json_reader *reader, struct bytes key, uint32_t guess)
{
    uint32_t known = reader->spellings.count;
    if (guess < known && bytes_equal(reader->spellings.items[guess], key))
        return guess;
    uint32_t number = interner_add(&reader->spellings, key);
    if (number == known)
        add_spelling(reader, number, key);
    return number;
}

/* Puts each pair's column in place of its key's start. Returns a fault, or NULL. */
static const char *find_columns(struct json_reader *reader, struct json_pair *pairs, size_t count)
{
    reader->serial++;
    for (uint32_t i = 0, spelling = 0; i < count; i++, spelling++) {
        struct bytes key = {reader->records.text + pairs[i].key.start, pairs[i].key.size};
        spelling = find_spelling(reader, key, spelling);
        pairs[i].key.start = reader->column_of_spelling[spelling];
        struct json_column *column = &reader->columns[pairs[i].key.start];
        if (column->last_record == reader->serial)
            return "two of the object's keys are the same, apart from letter case";
        if (reader->names.count > MAX_COLUMNS)
            return "the objects have more different keys than a table may have columns";
        column->last_record = reader->serial;
    }
    return NULL;
}

static bool is_null_value(const struct table_config *table, struct bytes text)
{
    for (size_t i = 0; i < table->read.null_values.count; i++)
        if (bytes_equal(text, bytes_of(table->read.null_values.items[i])))
            return true;
    return text.size == 0;
}

static void fill_row(struct json_reader *reader, const struct json_record *record, size_t row)
{
    char *text = reader->records.text;
    const struct json_pair *pairs = reader->records.pairs.items + record->first_pair;
    bool has_escapes = memchr(text + record->start, '\\', record->end - record->start);
    for (size_t i = 0; i < record->pair_count; i++) {
        struct json_column *column = &reader->columns[pairs[i].key.start];
        struct cell cell = pairs[i].value;
        char first = text[cell.start];
        if (first == '"') {
            cell = (struct cell){cell.start + 1, cell.size - 2};
            if (has_escapes && memchr(text + cell.start, '\\', cell.size))
                cell.size = (uint32_t)json_unescape(text + cell.start, cell.size);
            if (!column->has_strings)
                column->has_strings =
                    !is_null_value(reader->table, (struct bytes){text + cell.start, cell.size});
        } else if (first == '{' || first == '[') {
            cell.size = (uint32_t)json_compact(text + cell.start, cell.size);
        } else if (first == 'n' && text[cell.start + 1] == 'u') {
            continue;
        }
        column->cells[row] = cell;
        column->present[row] = 1;
    }
    reader->lines[row] = record->line;
}

static bool can_quarantine(const struct json_reader *reader, const struct json_record *record)
{
    return reader->table->read.quarantine && !record->is_fatal &&
           reader->names.count <= MAX_COLUMNS;
}

static int refuse(struct json_reader *reader, const struct json_record *record, struct error *err)
{
    struct bytes text = {reader->records.text + record->start, record->end - record->start};
    if (can_quarantine(reader, record)) {
        reader->progress.skipped[SKIP_QUARANTINED]++;
        return reader->on_bad_row(reader->arg, record->line, record->fault, text, err);
    }
    reader->progress.error_line = record->line;
    text.size = utf8_valid_size(text);
    error_set(err, ERROR_DATA, "%s%s%s", record->fault, text.size ? ": " : "",
              text.size ? quoted_text(text).text : "");
    if (record->is_fatal || reader->table->read.quarantine)
        return error_hint(err, "the file must be an array of objects, or an object a line");
    return error_hint(err,
                      "mend it, or set such rows aside with read_options.on_bad_row: quarantine");
}

/* Stops before a record that ends the reading, so that faults come to light in order. */
static int fill_rows(struct json_reader *reader, size_t *rows, struct error *err)
{
    struct json_records *records = &reader->records;
    for (size_t i = 0; i < reader->names.count; i++)
        clear_column(&reader->columns[i], records->count);
    for (struct json_record *record = records->items; record < records->items + records->count;
         record++) {
        if (!record->fault && record->pair_count)
            record->fault =
                find_columns(reader, records->pairs.items + record->first_pair, record->pair_count);
        if (!record->fault)
            fill_row(reader, record, (*rows)++);
        else if (*rows && !can_quarantine(reader, record))
            break;
        else
            TRY(refuse(reader, record, err));
        records->place = record->after;
    }
    return 0;
}

int json_reader_next(struct json_reader *reader, struct row_block *block, struct error *err)
{
    struct json_records *records = &reader->records;
    size_t rows = 0;
    int found = 0;
    while (!rows && (found = json_records_next(records, err)) > 0)
        TRY(fill_rows(reader, &rows, err));
    reader->progress.stop = records->window.offset;
    reader->progress.lines = records->place.lines;
    reader->progress.skipped[SKIP_BLANK] = records->place.blank_lines;
    if (found < 0)
        reader->progress.error_line = records->place.lines + 1;
    *block = (struct row_block){records->text, rows, reader->lines};
    return found;
}
