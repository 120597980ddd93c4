/* A reader's life, and the start of each member. */
#include <strings.h>

#include "core/base/cpu.h"
#include "core/base/utf8.h"
#include "core/read/format.h"

struct reader *reader_create(const struct table_config *table, bad_row_fn on_bad_row, void *arg)
{
    struct reader *reader = memory_new(1, sizeof *reader);
    reader->table = table;
    reader->format = table->format == INPUT_FIXED_WIDTH ? &fixed_width_format : &delimited_format;
    reader->on_bad_row = on_bad_row;
    reader->arg = arg;
    scan_init(&reader->scan, cpu_has_avx2());
    reader->has_charset =
        table->read.encoding && charset_load(&reader->table_charset, table->read.encoding);
    return reader;
}

void reader_destroy(struct reader *reader)
{
    if (!reader)
        return;
    transcoder_destroy(reader->transcoder);
    window_release(&reader->window);
    names_release(&reader->names);
    buffer_release(&reader->names_key);
    buffer_release(&reader->header);
    scan_release(&reader->scan);
    free(reader->starts);
    free(reader->firsts);
    free(reader->lines);
    free(reader->chores);
    free(reader->chore_lists.items);
    free(reader);
}

size_t reader_valid_size(const struct reader *reader, struct bytes text)
{
    return reader->charset ? charset_valid_size(reader->charset, text) : utf8_valid_size(text);
}

int reader_invalid_byte(const struct reader *reader, char byte, struct error *err)
{
    return encoding_error(err, reader->charset ? reader->table->read.encoding : NULL, byte);
}

struct bytes reader_decode(const struct reader *reader, struct bytes text, struct buffer *room)
{
    if (!reader->charset)
        return text;
    char *out = buffer_reserve(room, text.size * CHARSET_MAX_GROWTH);
    return (struct bytes){out, charset_convert(reader->charset, text, out)};
}

int reader_place_failure(struct reader *reader)
{
    if (reader->window.invalid)
        reader->progress.error_line =
            reader->progress.lines + line_ends_in(window_rest(&reader->window)) + 1;
    return -1;
}

/* The delimiter that a first line such as Excel's `sep=;` gives, or 0. */
static char announced_delimiter(struct bytes text)
{
    struct bytes line = {text.data, line_size(text)};
    if (line.size > 2 && line.data[0] == '"' && line.data[line.size - 1] == '"')
        line = (struct bytes){line.data + 1, line.size - 2};
    if (line.size < 5 || strncasecmp(line.data, "sep=", 4) != 0 || line.data[4] & 0x80)
        return 0;
    for (size_t i = 5; i < line.size; i++)
        if (line.data[i] != line.data[4])
            return 0;
    return line.data[4];
}

static int check_not_binary(struct reader *reader, struct bytes start, struct error *err)
{
    if (!memchr(start.data, 0, MIN(line_size(start) + 2, start.size)))
        return 0;
    reader->progress.error_line = 1;
    error_set(err, ERROR_DATA, "this is not %s text: it holds zero bytes",
              reader->table->read.encoding ? reader->table->read.encoding : "UTF-8");
    return error_hint(err, "for UTF-16 (Excel's \"Unicode Text\"), set read_options.encoding: "
                           "utf-16; a compressed or Parquet file needs its usual extension, and a "
                           "workbook must be saved as CSV");
}

static bool is_only_line_ends(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_line_end(text.data[i]))
            return false;
    return true;
}

/* Passes all that comes before the first row. */
static int pass_head(struct reader *reader, struct error *err)
{
    struct view view;
    TRY(window_view(&reader->window, 256, &view, err));
    size_t mark = byte_order_mark_size((struct bytes){view.data, view.size});
    struct bytes start = {view.data + mark, view.size - mark};
    TRY(check_not_binary(reader, start, err));
    reader->is_empty = view.last && is_only_line_ends(start);
    reader->charset = reader->has_charset && !mark ? &reader->table_charset : NULL;
    window_pass(&reader->window, mark);

    char delimiter = reader->format == &delimited_format ? announced_delimiter(start) : 0;
    for (int64_t left = MAX(reader->table->read.skip, delimiter != 0); left > 0; left--) {
        int passed = window_pass_line(&reader->window, UINT64_MAX, err);
        TRY(passed);
        if (!passed)
            break;
        reader->progress.skipped[SKIP_PREAMBLE] = ++reader->progress.lines;
    }
    return reader->format->start(reader, delimiter, err);
}

static int move_to_span(struct reader *reader, struct span span, struct error *err)
{
    struct window *window = &reader->window;
    reader->progress = (struct reader_progress){.start = span.begin};
    if (span.exact && span.begin >= window->offset) {
        window_seek(window, span.begin);
    } else if (span.begin > window->offset) {
        window_seek(window, span.begin - 1);
        TRY(window_pass_line(window, span.end, err));
        if (window->offset < span.end)
            TRY(dialect_align(&reader->dialect, window, &reader->scan, err));
    }
    reader->progress.start = window->offset;
    return 0;
}

int reader_start(struct reader *reader, struct source *source, struct span span, struct error *err)
{
    const char *encoding = reader->table->read.encoding;
    reader->progress = (struct reader_progress){0};
    reader->span_end = span.end;
    if (encoding && !reader->has_charset && !reader->transcoder &&
        !(reader->transcoder = transcoder_create(encoding, err)))
        return -1;
    window_open(&reader->window, source, reader->transcoder);
    if (pass_head(reader, err) < 0)
        return reader_place_failure(reader);
    return span.begin > 0 ? move_to_span(reader, span, err) : 0;
}

const char *const *reader_names(const struct reader *reader, size_t *count)
{
    *count = reader->is_empty ? 0 : reader->names.count;
    return reader->names.items;
}

const struct reader_progress *reader_progress(const struct reader *reader)
{
    return &reader->progress;
}

const char *skip_reason_text(enum skip_reason reason)
{
    static const char *const causes[] = {
        [SKIP_PREAMBLE] = "above the header",          [SKIP_BLANK] = "with no values",
        [SKIP_SHORT] = "under min_line_length",        [SKIP_OTHER_TYPE] = "of another record type",
        [SKIP_HEADER_AGAIN] = "with the header again",
    };
    return causes[reason];
}
