/* The input formats that are read straight through: lines, JSON and pickles. */
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

#include "core/base/utf8.h"
#include "core/map/intake.h"
#include "core/read/reader.h"

enum { READ_BYTES = 64 << 10 };

/* Returns how many bytes of `text` it has used. The rest come again, with more after them. */
typedef ssize_t (*consumer)(struct intake *intake, struct bytes text, bool is_last, void *arg,
                            struct error *err);

static int stream_consume(struct intake *intake, int fd, struct buffer *text, consumer consume,
                          void *arg, struct error *err)
{
    for (ssize_t got = 1; got;) {
        size_t wanted = MAX(text->size, READ_BYTES);
        if ((got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(text, wanted), wanted))) < 0) {
            error_system(err, "cannot read %s", intake->source->path);
            err->kind = ERROR_USAGE;
            return -1;
        }
        text->size += (size_t)got;
        ssize_t used = consume(intake, buffer_bytes(text), !got, arg, err);
        TRY(used);
        text->size -= (size_t)used;
        memmove(text->data, text->data + used, used ? text->size : 0);
    }
    return 0;
}

static int input_consume(struct intake *intake, consumer consume, void *arg, struct error *err)
{
    struct file file = {STDIN_FILENO, NULL};
    if (strcmp(intake->source->path, "-") != 0 &&
        file_open(&file, intake->source->path, O_RDONLY, err) < 0) {
        err->kind = ERROR_USAGE;
        return -1;
    }
    struct buffer text = {0};
    int result = stream_consume(intake, file.fd, &text, consume, arg, err);
    buffer_release(&text);
    file_close(&file);
    return result;
}

struct line_reader {
    int (*take)(struct intake *intake, struct bytes line, struct error *err);
};

static struct bytes mark_drop(struct bytes text)
{
    size_t mark = byte_order_mark_size(text);
    return (struct bytes){text.data + mark, text.size - mark};
}

static int line_take(struct intake *intake, const struct line_reader *reader, struct bytes line,
                     struct error *err)
{
    if (line.size && line.data[line.size - 1] == '\r')
        line.size--;
    if (++intake->line == 1)
        line = mark_drop(line);
    if (line.size > MAX_RECORD_BYTES)
        return error_set(err, ERROR_USAGE, "a line is over %s", size_text(MAX_RECORD_BYTES).text);
    if (memchr(line.data, 0, line.size)) {
        error_set(err, ERROR_USAGE, "this is not text: it holds a NUL character");
        return error_hint(err, "give one input a line, in UTF-8 and not compressed");
    }
    return line.size ? reader->take(intake, line, err) : 0;
}

static ssize_t lines_consume(struct intake *intake, struct bytes text, bool is_last, void *arg,
                             struct error *err)
{
    /* Spreadsheets on a Mac end lines with a return alone. */
    bool has_no_newline = is_last && !intake->line && !memchr(text.data, '\n', text.size);
    size_t at = 0;
    while (at < text.size) {
        const char *end = memchr(text.data + at, has_no_newline ? '\r' : '\n', text.size - at);
        size_t size = end ? (size_t)(end - text.data) - at : text.size - at;
        if (!end && !is_last && size <= MAX_RECORD_BYTES + sizeof(BYTE_ORDER_MARK "\r"))
            break;
        TRY(line_take(intake, arg, (struct bytes){text.data + at, size}, err));
        at += size + (end != NULL);
    }
    return (ssize_t)at;
}

static int plain_take(struct intake *intake, struct bytes line, struct error *err)
{
    return intake_add(intake, 'l', &(struct input){.text = line}, err);
}

int intake_read_lines(struct intake *intake, struct error *err)
{
    return input_consume(intake, lines_consume, &(struct line_reader){plain_take}, err);
}

#define JSON_SPACE " \t\r\n"

/* Python reads the text again, and has integers of any size. */
enum { JSON_FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL };

static struct bytes leading_drop(struct bytes text, const char *characters)
{
    while (text.size && *text.data && strchr(characters, *text.data))
        text = (struct bytes){text.data + 1, text.size - 1};
    return text;
}

/* The value that `text` starts with, and its size; or NULL. */
static json_t *json_peek(struct bytes text, size_t *size)
{
    json_error_t end;
    json_t *value = json_loadb(text.data, text.size, JSON_FLAGS | JSON_DISABLE_EOF_CHECK, &end);
    *size = value ? (size_t)end.position : 0;
    return value;
}

/* Takes the next name or value from the members of an object that is known to be valid. As a
 * command's argument, a string loses its quotes, null is nothing, and the rest is as written. */
static bool json_word_take(struct bytes *rest, struct bytes *word, struct arena *arena)
{
    *rest = leading_drop(*rest, JSON_SPACE ",:");
    size_t size;
    json_t *value = json_peek(*rest, &size);
    if (!value)
        return false;
    *word = (struct bytes){rest->data, json_is_null(value) ? 0 : size};
    if (json_is_string(value)) {
        word->size = json_string_length(value);
        word->data = arena_copy(arena, json_string_value(value), word->size + 1);
    }
    *rest = (struct bytes){rest->data + size, rest->size - size};
    json_decref(value);
    return true;
}

static void json_spread(const json_t *value, struct input *input, struct arena *arena)
{
    struct bytes rest = input->text, name, text;
    input->has_fields = true;
    if (json_is_string(value))
        json_word_take(&rest, &input->text, arena);
    if (!json_is_object(value))
        return;
    rest = leading_drop(rest, JSON_SPACE "{");
    struct input_field *fields = arena_new(arena, json_object_size(value), sizeof *fields);
    while (json_word_take(&rest, &name, arena) && json_word_take(&rest, &text, arena))
        fields[input->field_count++] = (struct input_field){name.data, text};
    input->fields = fields;
}

static int json_take(struct intake *intake, struct bytes line, struct error *err)
{
    if (!leading_drop(line, " \t").size)
        return 0;
    json_error_t mistake;
    json_t *value = json_loadb(line.data, line.size, JSON_FLAGS | JSON_REJECT_DUPLICATES, &mistake);
    if (!value) {
        error_set(err, ERROR_USAGE, "this is not a line of JSON: %s", mistake.text);
        return error_hint(err,
                          "give one value a line, or in a *.json file one array of up to 64 MiB");
    }
    struct arena arena = {0};
    struct input input = {.text = line};
    if (intake->source->command.count)
        json_spread(value, &input, &arena);
    int result = intake_add(intake, 'j', &input, err);
    arena_release(&arena);
    json_decref(value);
    return result;
}

int intake_read_json_lines(struct intake *intake, struct error *err)
{
    return input_consume(intake, lines_consume, &(struct line_reader){json_take}, err);
}

/* `text` is known to be one valid array. */
static int elements_take(struct intake *intake, struct bytes text, struct error *err)
{
    for (text = (struct bytes){text.data + 1, text.size - 1};;) {
        text = leading_drop(text, JSON_SPACE ",");
        size_t size = 0;
        json_decref(json_peek(text, &size));
        if (!size)
            return 0;
        TRY(json_take(intake, (struct bytes){text.data, size}, err));
        text = (struct bytes){text.data + size, text.size - size};
    }
}

/* A file that starts as an array does is held whole, to see whether it is one or is lines. */
static ssize_t json_consume(struct intake *intake, struct bytes text, bool is_last, void *arg,
                            struct error *err)
{
    struct bytes array = leading_drop(mark_drop(text), JSON_SPACE);
    if (intake->line || !array.size || *array.data != '[' || text.size > MAX_RECORD_BYTES)
        return lines_consume(intake, text, is_last, arg, err);
    if (!is_last)
        return 0;
    json_error_t mistake;
    json_t *whole = json_loadb(array.data, array.size, JSON_FLAGS, &mistake);
    bool is_array = whole;
    json_decref(whole);
    if (is_array)
        return elements_take(intake, array, err) < 0 ? -1 : (ssize_t)text.size;
    if (json_error_code(&mistake) == json_error_end_of_input_expected)
        return lines_consume(intake, text, is_last, arg, err);
    intake->line = (uint64_t)mistake.line;
    return error_set(err, ERROR_USAGE, "this is not JSON: %s", mistake.text);
}

int intake_read_json(struct intake *intake, struct error *err)
{
    return input_consume(intake, json_consume, &(struct line_reader){json_take}, err);
}

/* Each pickle follows its size, in eight bytes. */
static ssize_t pickles_consume(struct intake *intake, struct bytes text, bool is_last, void *arg,
                               struct error *err)
{
    (void)arg;
    size_t at = 0;
    for (uint64_t size; text.size - at >= sizeof size; at += sizeof size + size) {
        memcpy(&size, text.data + at, sizeof size);
        if (size > text.size - at - sizeof size)
            break;
        TRY(intake_add(intake, 'p', &(struct input){.text = {text.data + at + sizeof size, size}},
                       err));
    }
    if (is_last && at < text.size)
        return error_set(err, ERROR_USAGE, "the last pickle is cut short");
    return (ssize_t)at;
}

int intake_read_pickles(struct intake *intake, struct error *err)
{
    return input_consume(intake, pickles_consume, NULL, err);
}

static ssize_t copy_consume(struct intake *intake, struct bytes text, bool is_last, void *file,
                            struct error *err)
{
    (void)intake;
    (void)is_last;
    TRY(file_write(file, text, err));
    return (ssize_t)text.size;
}

int intake_copy(struct intake *intake, const char *path, struct error *err)
{
    struct file file;
    TRY(file_open(&file, path, O_WRONLY | O_CREAT | O_TRUNC, err));
    int result = input_consume(intake, copy_consume, &file, err);
    if (result == 0)
        result = file_finish(&file, err);
    file_close(&file);
    return result;
}
