/* Sorts a block's records into rows, skipped lines and bad rows. */
#include "core/base/utf8.h"
#include "core/read/format.h"

enum {
    BLOCK_BYTES = 128 << 10, /* with its index, it stays in a core's second cache */
    BYTES_PER_COLUMN = 1024, /* wide rows need more, to give each column enough cells at a time */
    MAX_SPARE_BYTES = 1 << 30,
};

static size_t block_size(const struct reader *reader)
{
    size_t size = MAX(BLOCK_BYTES, reader->dialect.columns * BYTES_PER_COLUMN);
    uint64_t left = reader->span_end - reader->window.offset;
    return left < size ? left + BYTES_PER_COLUMN : size;
}

/* Scans at least one whole record, unless the text ends or a limit is passed first. */
static int scan_block(struct reader *reader, struct view *view, struct error *err)
{
    struct scan *scan = &reader->scan;
    for (size_t size = block_size(reader);; size = record_next_view_size(size)) {
        if (window_view(&reader->window, size, view, err) < 0)
            return reader_place_failure(reader);
        scan_view(scan, reader->dialect.syntax, *view, false);
        if (scan->record_count > 0 || view->last || size > MAX_RECORD_BYTES ||
            record_is_too_wide(scan))
            return 0;
    }
}

static bool quarantines(const struct reader *reader)
{
    return reader->table->read.quarantine && reader->dialect.columns > 0;
}

/* Fails with the fault that `err` holds, or hands the row over. */
static int reject(struct reader *reader, struct bytes row, uint64_t fault_line, struct error *err)
{
    uint64_t line = reader->progress.lines + 1;
    reader->progress.error_line = line + fault_line;
    if (!quarantines(reader))
        return -1;
    struct buffer room = {0};
    if (reader_valid_size(reader, row) == row.size)
        row = reader_decode(reader, row, &room);
    char *cause = string_copy(err->message);
    int result = reader->on_bad_row(reader->arg, line, cause, row, err);
    free(cause);
    buffer_release(&room);
    TRY(result);
    reader->progress.error_line = 0;
    reader->progress.skipped[SKIP_QUARANTINED]++;
    return 0;
}

/* A quote that is not closed swallows the good rows below it, so only its own line is rejected. */
static int reject_line(struct reader *reader, struct view view, struct error *err)
{
    struct bytes line = {view.data, line_size((struct bytes){view.data, view.size})};
    TRY(reject(reader, line, 0, err));
    reader->progress.lines++;
    return window_pass_line(&reader->window, UINT64_MAX, err) < 0 ? reader_place_failure(reader)
                                                                  : 0;
}

static int reject_unfinished(struct reader *reader, struct view view, struct error *err)
{
    if (record_is_too_wide(&reader->scan)) {
        error_set(err, ERROR_DATA, "the row has more fields than the limit of %d", MAX_COLUMNS);
    } else if (line_size((struct bytes){view.data, view.size}) == view.size) {
        error_set(err, ERROR_DATA, "the line is longer than the limit of %s",
                  size_text(MAX_RECORD_BYTES).text);
    } else {
        error_set(err, ERROR_DATA, "a quote is not closed %s%s",
                  view.last ? "before the end of the file" : "within a row's limit of ",
                  view.last ? "" : size_text(MAX_RECORD_BYTES).text);
        error_hint(err, "close it; if quotes in this file are only text, set "
                        "read_options.quote: none");
    }
    return reject_line(reader, view, err);
}

static void reserve_rows(struct reader *reader, size_t rows)
{
    if (rows <= reader->row_capacity)
        return;
    reader->lines = memory_grow(reader->lines, &reader->row_capacity, rows, sizeof(uint64_t));
    reader->starts = memory_resize(reader->starts, reader->row_capacity, sizeof(uint32_t));
    reader->firsts = memory_resize(reader->firsts, reader->row_capacity, sizeof(uint32_t));
}

/* Where the first invalid byte at or after `from` is; else the view's end. */
static size_t find_invalid(const struct reader *reader, struct view view, size_t from)
{
    return from + reader_valid_size(reader, (struct bytes){view.data + from, view.size - from});
}

/* Returns the bytes to pass. It stops early so that rows are given before an error, and so that
 * text is scanned afresh after bad quotes. */
static ssize_t sort_records(struct reader *reader, struct view view, struct error *err)
{
    const struct scan *scan = &reader->scan;
    struct reader_progress *progress = &reader->progress;
    uint64_t left = reader->span_end - reader->window.offset;
    size_t invalid = scan->ascii ? view.size : find_invalid(reader, view, 0);
    struct record record = {0};
    for (size_t i = 0; i < scan->record_count && record.next < left; i++) {
        record = scan_record(scan, i, record);
        int verdict = reader->format->judge(reader, &record, err);
        uint64_t fault_line = 0;
        if (invalid < record.end) {
            if (verdict == VERDICT_ROW || verdict == VERDICT_BAD) {
                verdict = VERDICT_BAD;
                reader_invalid_byte(reader, view.data[invalid], err);
                fault_line =
                    line_ends_in((struct bytes){view.data + record.start, invalid - record.start});
            }
            invalid = find_invalid(reader, view, record.next);
        }
        bool rescan = verdict == VERDICT_BAD_QUOTES && record.lines > 1;
        if (verdict == VERDICT_ROW) {
            reader->starts[reader->rows] = record.start;
            reader->firsts[reader->rows] = record.first;
            reader->lines[reader->rows++] = progress->lines + 1;
        } else if (verdict < SKIP_REASON_COUNT) {
            progress->skipped[verdict]++;
        } else if (record.start > 0 && (rescan || !quarantines(reader))) {
            return record.start;
        } else if (rescan) {
            return reject_line(reader, view, err);
        } else {
            TRY(reject(reader, record_text(scan, record), fault_line, err));
        }
        progress->lines += record.lines;
    }
    return record.next;
}

static bool converts(const struct reader *reader)
{
    return reader->charset && !reader->scan.ascii;
}

static int finish_block(struct reader *reader, struct error *err)
{
    /* A cell may be copied once to unescape it, and again to convert it. */
    size_t copies = converts(reader) ? 1 + CHARSET_MAX_GROWTH : 1;
    size_t spare = reader->format->finish_block(reader) * copies;
    if (spare > MAX_SPARE_BYTES)
        return error_set(err, ERROR_DATA, "the columns hold too many bytes for one block");
    reader->spare = window_spare_room(&reader->window, spare, &reader->scan.text);
    return 0;
}

int reader_next(struct reader *reader, struct row_block *block, struct error *err)
{
    reader->rows = 0;
    while (reader->rows == 0 && reader->window.offset < reader->span_end) {
        struct view view;
        TRY(scan_block(reader, &view, err));
        if (view.size == 0)
            break;
        if (reader->scan.record_count == 0) {
            TRY(reject_unfinished(reader, view, err));
            continue;
        }
        reserve_rows(reader, reader->scan.record_count);
        ssize_t size = sort_records(reader, view, err);
        TRY(size);
        if (reader->rows > 0)
            TRY(finish_block(reader, err));
        window_pass(&reader->window, (size_t)size);
    }
    reader->progress.stop = reader->window.offset;
    *block = (struct row_block){reader->scan.text, reader->rows, reader->lines};
    return reader->rows > 0;
}

void reader_column(struct reader *reader, size_t column, struct cell *cells, uint8_t *present)
{
    reader->format->column(reader, column, cells, present);
    for (size_t row = 0; converts(reader) && row < reader->rows; row++) {
        struct bytes text = {reader->scan.text + cells[row].start, cells[row].size};
        if (ascii_size(text) == text.size)
            continue;
        size_t size = charset_convert(reader->charset, text, reader->spare);
        cells[row] = (struct cell){(uint32_t)(reader->spare - reader->scan.text), (uint32_t)size};
        reader->spare += size;
    }
}
