#include "core/map/template.h"

#include <ctype.h>

static int text_put(struct buffer *out, struct bytes text, struct error *err)
{
    if (memchr(text.data, 0, text.size))
        return error_set(err, ERROR_USAGE, "a command's argument cannot hold a NUL character");
    buffer_append(out, text.data, text.size);
    return 0;
}

static bool is_identifier(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && name.data[i] != '_')
            return false;
    return !isdigit((unsigned char)name.data[0]);
}

/* Whether a name and a closing brace follow the opening one at `at`. */
static bool name_take(const char *at, struct bytes *name)
{
    if (*at != '{')
        return false;
    *name = (struct bytes){at + 1, strcspn(at + 1, "{}")};
    return name->data[name->size] == '}';
}

/* False if `name` is no part of a path. */
static bool path_part_find(struct bytes path, struct bytes name, struct bytes *part)
{
    const char *end = path.data + path.size, *slash = memrchr(path.data, '/', path.size);
    const char *base = slash ? slash + 1 : path.data;
    const char *dot = memrchr(base, '.', (size_t)(end - base));
    const char *stem_end = dot && dot > base ? dot : end;
    const struct {
        const char *name;
        struct bytes part;
    } parts[] = {
        {"", path},
        {".", {path.data, (size_t)(stem_end - path.data)}},
        {"/", {base, (size_t)(end - base)}},
        {"/.", {base, (size_t)(stem_end - base)}},
        {"//",
         slash ? (struct bytes){path.data, MAX((size_t)(slash - path.data), 1)} : bytes_of(".")},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (bytes_equal(name, bytes_of(parts[i].name))) {
            *part = parts[i].part;
            return true;
        }
    return false;
}

static bool value_find(const struct input *input, struct bytes name, struct bytes *value)
{
    for (size_t i = 0; name.size && i < input->field_count; i++)
        if (bytes_equal(name, bytes_of(input->fields[i].name))) {
            *value = input->fields[i].text;
            return true;
        }
    /* A row of one field has no other likely meaning. */
    bool is_cell = input->is_row && input->field_count == 1;
    return path_part_find(is_cell ? input->fields[0].text : input->text, name, value);
}

/* Returns how many placeholders the word has. */
static int word_fill(const char *word, const struct input *input, struct buffer *out,
                     struct error *err)
{
    int filled = 0;
    for (const char *at = word; *at;) {
        struct bytes name, value;
        bool is_open = at == word || at[-1] != '$';
        if (*at == '{' && name_take(at + 1, &name) && name.data[name.size + 1] == '}' &&
            (is_identifier(name) || value_find(input, name, &value))) {
            buffer_append(out, at + 1, name.size + 2);
            at += name.size + 4;
        } else if (is_open && name_take(at, &name) && value_find(input, name, &value)) {
            TRY(text_put(out, value, err));
            at += name.size + 2;
            filled++;
        } else if (is_open && name_take(at, &name) && input->has_fields && is_identifier(name)) {
            error_set(err, ERROR_USAGE, "the input has no field \"%.*s\"", BYTES_ARG(name));
            return error_hint(err, "to pass the braces as they are, write {{%.*s}}",
                              BYTES_ARG(name));
        } else {
            buffer_append_byte(out, *at++);
        }
    }
    buffer_append_byte(out, 0);
    return filled;
}

int template_fill(struct string_list command, const struct input *input, struct buffer *out,
                  struct error *err)
{
    bool has_placeholder = false;
    for (size_t i = 0; i < command.count; i++) {
        int filled = word_fill(command.items[i], input, out, err);
        TRY(filled);
        has_placeholder |= filled > 0;
    }
    for (size_t i = 0; !has_placeholder && i < (input->is_row ? input->field_count : 1); i++) {
        TRY(text_put(out, input->is_row ? input->fields[i].text : input->text, err));
        buffer_append_byte(out, 0);
    }
    return 0;
}
