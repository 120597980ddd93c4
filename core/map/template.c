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

static const struct bytes *value_find(const struct input *input, struct bytes name)
{
    /* A row of one field has no other likely meaning. */
    if (!name.size)
        return input->is_row && input->field_count == 1 ? &input->fields[0].text : &input->text;
    for (size_t i = 0; i < input->field_count; i++)
        if (bytes_equal(name, bytes_of(input->fields[i].name)))
            return &input->fields[i].text;
    return NULL;
}

/* Returns how many placeholders the word has. */
static int word_fill(const char *word, const struct input *input, struct buffer *out,
                     struct error *err)
{
    int filled = 0;
    for (const char *at = word; *at;) {
        struct bytes name;
        const struct bytes *value;
        bool is_open = at == word || at[-1] != '$';
        if (*at == '{' && name_take(at + 1, &name) && name.data[name.size + 1] == '}' &&
            (is_identifier(name) || value_find(input, name))) {
            buffer_append(out, at + 1, name.size + 2);
            at += name.size + 4;
        } else if (is_open && name_take(at, &name) && (value = value_find(input, name))) {
            TRY(text_put(out, *value, err));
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
