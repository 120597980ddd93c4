/* Puts an input into a command's words. An input never splits a word, and is never read as a
 * placeholder itself.
 *
 *   {}         the whole input          {NAME}     one field of a row or a JSON object
 *   {{}}       the text {}              {{NAME}}   the text {NAME}
 *   {.} {/} {//} {/.}   the input as a path: less its extension, its name, its folder, its stem
 *
 * Other braces, and those after a $, stay as they are. A command with no placeholder gets the
 * input as its last word. */
#pragma once

#include "core/config/table_config.h"

struct input_field {
    const char *name;
    struct bytes text;
};

struct input {
    struct bytes text;
    bool has_fields;
    bool is_row; /* without a placeholder, each field becomes a word */
    const struct input_field *fields;
    size_t field_count;
};

/* Appends the words, each ended by a NUL. Fails with ERROR_USAGE and no place. */
int template_fill(struct string_list command, const struct input *input, struct buffer *out,
                  struct error *err) MUST_CHECK;
