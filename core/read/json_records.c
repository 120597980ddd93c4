#include "core/read/json_records.h"

#include "core/base/utf8.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 384 << 10 };

static size_t line_end(struct bytes text, size_t at)
{
    const char *end = memchr(text.data + at, '\n', text.size - at);
    return end ? (size_t)(end - text.data) : text.size;
}

static void move_to(struct json_place *place, struct bytes text, size_t at)
{
    for (text.size = at; (place->at = line_end(text, place->at)) < at; place->at++)
        place->lines++;
}

static enum json_layout find_layout(struct json_records *records, struct bytes text)
{
    size_t at = json_skip_space(text, 0);
    if (at < text.size && text.data[at] == '[')
        return JSON_ARRAY_OPENING;
    struct bytes line = {text.data, line_end(text, at)};
    if (at < line.size && text.data[at] == '{' && json_skip_space(line, at + 1) == line.size)
        return JSON_SERIES;
    bool is_whole = json_cut_object(text, &at, &records->pairs) == JSON_CUT_WHOLE;
    at = json_skip_space(line, at);
    bool has_neighbour = at < line.size && text.data[at] == '{';
    return is_whole && (at > line.size || has_neighbour) ? JSON_SERIES : JSON_LINES;
}

int json_records_start(struct json_records *records, struct span span, struct error *err)
{
    struct window *window = &records->window;
    records->span_end = span.end;
    records->place = (struct json_place){.layout = JSON_LINES};
    if (span.begin) {
        window_seek(window, span.begin - !span.exact);
        return span.exact ? 0 : window_pass_line(window, span.end, err);
    }
    struct view view;
    TRY(window_view(window, BLOCK_BYTES, &view, err));
    size_t mark = byte_order_mark_size((struct bytes){view.data, view.size});
    records->place.at = mark;
    records->pairs.count = 0;
    records->place.layout =
        find_layout(records, (struct bytes){view.data + mark, view.size - mark});
    return 0;
}

static const char *cut_fault(struct bytes text, const struct json_record *record, enum json_cut cut)
{
    if (cut == JSON_CUT_WHOLE)
        return NULL;
    if (record->start < text.size && text.data[record->start] != '{')
        return "expected a JSON object";
    return cut == JSON_CUT_SHORT ? "the JSON breaks off" : "the JSON is malformed";
}

/* Each of these two returns whether it found a record, and leaves `after` past all that it passed.
 */

static bool take_line(struct json_records *records, struct bytes text, struct json_record *record)
{
    struct json_place *after = &record->after;
    while (after->at < text.size && records->window.offset + after->at < records->span_end) {
        struct bytes line = {text.data, line_end(text, after->at)};
        if (line.size == text.size)
            return false;
        size_t at = record->start = json_skip_space(line, after->at);
        record->end = line.size;
        record->line = ++after->lines;
        after->at = line.size + 1;
        if (at < line.size) {
            record->fault = cut_fault(line, record, json_cut_object(line, &at, &records->pairs));
            if (!record->fault && json_skip_space(line, at) < line.size)
                record->fault = "more text follows the JSON object on its line";
            return true;
        }
        after->blank_lines++;
    }
    return false;
}

/* Passes an array's punctuation, up to where an object should stand. Returns a fault, or NULL. */
static const char *pass_marks(struct bytes text, struct json_place *place)
{
    move_to(place, text, json_skip_space(text, place->at));
    if (place->at == text.size || place->layout == JSON_SERIES)
        return NULL;
    if (place->layout == JSON_ARRAY_CLOSED)
        return "more text follows the JSON array";
    char mark = text.data[place->at];
    if (mark == (place->layout == JSON_ARRAY_OPENING ? '[' : ','))
        move_to(place, text, json_skip_space(text, place->at + 1));
    else if (mark != ']')
        return "expected a comma or the array's end";
    place->layout = JSON_ARRAY_COMMA;
    if (place->at == text.size || text.data[place->at] != ']')
        return NULL;
    place->at++;
    place->layout = JSON_ARRAY_CLOSED;
    return pass_marks(text, place);
}

static bool take_object(struct json_records *records, struct bytes text, bool is_last,
                        struct json_record *record)
{
    struct json_place place = record->after;
    record->fault = pass_marks(text, &place);
    record->start = record->end = place.at;
    record->line = place.lines + 1;
    if (place.at == text.size && place.layout != JSON_ARRAY_COMMA) {
        record->after = place;
        return false;
    }
    if (!record->fault) {
        enum json_cut cut = json_cut_object(text, &record->end, &records->pairs);
        if (cut == JSON_CUT_SHORT && !is_last)
            return false;
        record->fault = cut_fault(text, record, cut);
    }
    record->is_fatal = record->fault != NULL;
    move_to(&place, text, record->end);
    record->after = place;
    return true;
}

static void cut_block(struct json_records *records, struct view view)
{
    struct bytes text = {view.data, view.size};
    records->text = view.data;
    records->count = records->pairs.count = 0;
    for (struct json_place place = records->place; records->count < JSON_BLOCK_ROWS;) {
        struct json_record *record = &records->items[records->count];
        *record = (struct json_record){.first_pair = records->pairs.count, .after = place};
        if (!(place.layout == JSON_LINES ? take_line(records, text, record)
                                         : take_object(records, text, view.last, record))) {
            if (!records->count)
                records->place = record->after;
            return;
        }
        record->pair_count = records->pairs.count - record->first_pair;
        place = record->after;
        records->count++;
        if (record->is_fatal)
            return;
    }
}

/* Checks the records as one array, and halves a run that fails until the fault is found. */
static int check_records(struct json_records *records, struct json_record *first, size_t count,
                         struct error *err)
{
    struct buffer *array = &records->checked;
    array->size = 0;
    for (const struct json_record *record = first; record < first + count; record++) {
        if (record->fault)
            continue;
        buffer_append_byte(array, array->size ? ',' : '[');
        buffer_append(array, records->text + record->start, record->end - record->start);
    }
    if (!array->size)
        return 0;
    buffer_append_byte(array, ']');
    bool is_text = utf8_valid_size(buffer_bytes(array)) == array->size;
    int is_json = is_text ? sql_is_json(records->session, buffer_bytes(array), err) : 0;
    if (is_json != 0)
        return is_json;
    if (count == 1) {
        first->fault = is_text ? "the JSON is malformed" : "the JSON is not valid UTF-8";
        return 0;
    }
    TRY(check_records(records, first, count / 2, err));
    return check_records(records, first + count / 2, count - count / 2, err);
}

int json_records_next(struct json_records *records, struct error *err)
{
    if (!records->items)
        records->items = memory_new(JSON_BLOCK_ROWS, sizeof *records->items);
    for (size_t size = BLOCK_BYTES;;
         size = records->place.at ? size : MIN(2 * size, MAX_RECORD_BYTES)) {
        window_pass(&records->window, records->place.at);
        records->place.at = 0;
        if (records->window.offset >= records->span_end)
            return 0;
        struct view view;
        TRY(window_view(&records->window, size, &view, err));
        cut_block(records, view);
        if (records->count)
            return check_records(records, records->items, records->count, err) < 0 ? -1 : 1;
        if (!records->place.at && view.last)
            return 0;
        if (!records->place.at && size == MAX_RECORD_BYTES) {
            error_set(err, ERROR_DATA, "a JSON record is longer than %d MiB",
                      MAX_RECORD_BYTES >> 20);
            return error_hint(err, "rows must be an array of objects, or an object a line; "
                                   "`preprocess` can take them out of a wrapper");
        }
    }
}

void json_records_release(struct json_records *records)
{
    window_release(&records->window);
    free(records->items);
    free(records->pairs.items);
    buffer_release(&records->checked);
}
