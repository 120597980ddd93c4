/* The input formats that are read straight through: lines, JSON lines and pickles. */
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

#include "core/map/intake.h"
#include "core/read/reader.h"
#include "core/table/batch.h"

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

static int line_take(struct intake *intake, const struct line_reader *reader, struct bytes line,
                     struct error *err)
{
    if (line.size && line.data[line.size - 1] == '\r')
        line.size--;
    if (++intake->line == 1 && line.size >= 3 && memcmp(line.data, "\xef\xbb\xbf", 3) == 0)
        line = (struct bytes){line.data + 3, line.size - 3};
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
    size_t at = 0;
    while (at < text.size) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        size_t size = end ? (size_t)(end - text.data) - at : text.size - at;
        if (!end && !is_last && size <= MAX_RECORD_BYTES + sizeof "\xef\xbb\xbf\r")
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

/* As a command's argument: a string without its quotes, and null as nothing. */
static struct bytes json_word(const json_t *value, struct arena *arena)
{
    if (json_is_string(value))
        return (struct bytes){json_string_value(value), json_string_length(value)};
    struct buffer text = {0};
    if (json_is_real(value)) {
        double real = json_real_value(value);
        column_format(&(struct column){.type.id = TYPE_DOUBLE, .values = &real}, 0, &text);
    } else if (!json_is_null(value)) {
        size_t size = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY);
        text.size = json_dumpb(value, buffer_reserve(&text, size), size, JSON_ENCODE_ANY);
    }
    struct bytes word = {arena_copy(arena, buffer_bytes(&text).data, text.size), text.size};
    buffer_release(&text);
    return word;
}

static void json_spread(json_t *value, struct input *input, struct arena *arena)
{
    if (json_is_string(value))
        input->text = json_word(value, arena);
    struct input_field *fields = arena_new(arena, json_object_size(value), sizeof *fields);
    const char *name;
    json_t *field;
    json_object_foreach(value, name, field)
    {
        fields[input->field_count++] = (struct input_field){name, json_word(field, arena)};
    }
    input->fields = fields;
    input->has_fields = true;
}

static int json_take(struct intake *intake, struct bytes line, struct error *err)
{
    bool is_for_command = intake->source->command.count;
    json_error_t mistake;
    /* Python reads the text again, and has integers of any size. */
    json_t *value = json_loadb(line.data, line.size,
                               JSON_DECODE_ANY | JSON_ALLOW_NUL |
                                   (is_for_command ? 0 : JSON_DECODE_INT_AS_REAL),
                               &mistake);
    if (!value)
        return error_set(err, ERROR_USAGE, "this is not a line of JSON: %s", mistake.text);
    struct arena arena = {0};
    struct input input = {.text = line};
    if (is_for_command)
        json_spread(value, &input, &arena);
    int result = intake_add(intake, 'j', &input, err);
    arena_release(&arena);
    json_decref(value);
    return result;
}

int intake_read_json(struct intake *intake, struct error *err)
{
    return input_consume(intake, lines_consume, &(struct line_reader){json_take}, err);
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
