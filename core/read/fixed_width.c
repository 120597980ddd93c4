/* Lines whose columns stand at fixed byte positions. */
#include <inttypes.h>

#include "core/base/utf8.h"
#include "core/read/cells.h"
#include "core/read/format.h"

static int fixed_start(struct reader *reader, char delimiter, struct error *err)
{
    (void)delimiter, (void)err;
    const struct fixed_spec *spec = &reader->table->fixed;
    if (reader->names.count > 0)
        return 0;
    reader->dialect = (struct dialect){.syntax = {.delimiter = '\n', .trim = true},
                                       .columns = spec->column_count};
    for (size_t i = 0; i < spec->column_count; i++) {
        const struct fixed_column *column = &spec->columns[i];
        names_add(&reader->names, bytes_of(column->name));
        reader->line_bytes = MAX(reader->line_bytes, (uint64_t)column->start + column->length);
    }
    return 0;
}

static bool passes_filter(const struct reader *reader, struct bytes line)
{
    const struct fixed_spec *spec = &reader->table->fixed;
    struct buffer room = {0};
    struct bytes type = {line.data + spec->filter_position, spec->filter_length};
    bool passes = bytes_equal(blanks_trim(reader_decode(reader, type, &room)),
                              blanks_trim(bytes_of(spec->filter_value)));
    buffer_release(&room);
    return passes;
}

static int short_line(struct bytes line, uint64_t needed, struct error *err)
{
    error_set(err, ERROR_DATA, "the line has %zu byte%s, but the fixed-width spec needs %" PRIu64,
              line.size, plural(line.size), needed);
    error_hint(err, "min_line_length skips short lines, and read_options.on_bad_row: quarantine "
                    "sets them aside");
    return VERDICT_BAD;
}

/* For a line of UTF-8 that may not be all ASCII. */
static int judge_characters(const struct reader *reader, struct bytes line, struct error *err)
{
    const struct fixed_spec *spec = &reader->table->fixed;
    if (ascii_size(line) >= reader->line_bytes)
        return VERDICT_ROW;
    if (reader->transcoder) {
        error_set(err, ERROR_DATA,
                  "byte positions are lost when text that is not ASCII is "
                  "converted from %s",
                  reader->table->read.encoding);
        error_hint(err, "convert the file to a single-byte encoding, such as latin1");
        return VERDICT_BAD;
    }
    for (size_t i = 0; i < spec->column_count; i++) {
        const struct fixed_column *column = &spec->columns[i];
        const char *cell = line.data + column->start;
        if (utf8_is_continuation(cell[0]) || utf8_is_continuation(cell[column->length])) {
            error_set(err, ERROR_DATA, "column \"%s\" starts or ends inside a character",
                      column->name);
            error_hint(err, "positions count bytes; if the text is not UTF-8, set "
                            "read_options.encoding");
            return VERDICT_BAD;
        }
    }
    return VERDICT_ROW;
}

/* Mainframes write records end to end, and all but the first would pass for unused bytes. */
static bool is_unbroken_run(const struct reader *reader, const struct record *record)
{
    return reader->window.patched &&
           reader->window.offset + record->start <= strlen(BYTE_ORDER_MARK) &&
           record->next == window_rest(&reader->window).size &&
           record->end - record->start >= 2 * reader->line_bytes;
}

static int fixed_judge(const struct reader *reader, const struct record *record, struct error *err)
{
    const struct fixed_spec *spec = &reader->table->fixed;
    struct bytes line = record_text(&reader->scan, *record);
    if (record_is_blank(&reader->scan, *record))
        return SKIP_BLANK;
    if (is_unbroken_run(reader, record)) {
        error_set(err, ERROR_DATA,
                  "the file has no line ends, but is long enough for several rows");
        error_hint(err, "end each row with one, as `fold -b -w LENGTH` does");
        return VERDICT_BAD;
    }
    if (line.size < spec->min_line_length)
        return SKIP_SHORT;
    if (spec->filter_value) {
        uint64_t filter_end = (uint64_t)spec->filter_position + spec->filter_length;
        if (line.size < filter_end)
            return short_line(line, MAX(filter_end, reader->line_bytes), err);
        if (!passes_filter(reader, line))
            return SKIP_OTHER_TYPE;
    }
    if (line.size < reader->line_bytes)
        return short_line(line, reader->line_bytes, err);
    return reader->scan.ascii || reader->charset ? VERDICT_ROW
                                                 : judge_characters(reader, line, err);
}

static size_t fixed_finish_block(struct reader *reader)
{
    const struct fixed_spec *spec = &reader->table->fixed;
    size_t size = reader->starts[reader->rows - 1] + reader->line_bytes, bytes = 0;
    reader->has_spaces = memchr(reader->scan.text, ' ', size) != NULL;
    for (size_t i = 0; i < spec->column_count; i++)
        bytes += spec->columns[i].length;
    return reader->charset ? bytes * reader->rows : 0;
}

static void fixed_column(struct reader *reader, size_t number, struct cell *cells, uint8_t *present)
{
    const struct fixed_column *column = &reader->table->fixed.columns[number];
    struct cell place = {column->start, column->length};
    if (!reader->has_spaces) {
        cells_at(reader->starts, place, reader->rows, cells, present);
        return;
    }
    cells_trimmed_at(reader->scan.text, reader->starts, place, reader->rows, cells, present);
    for (size_t row = 0; !column->trim && row < reader->rows; row++)
        cells[row] = (struct cell){reader->starts[row] + place.start, present[row] * place.size};
}

const struct text_format fixed_width_format = {fixed_start, fixed_judge, fixed_finish_block,
                                               fixed_column};
