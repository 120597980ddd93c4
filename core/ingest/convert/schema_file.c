#include <ctype.h>
#include <jansson.h>
#include <strings.h>

#include "core/ingest/convert/state.h"

/* Whether every YAML reader takes the word for text. */
static bool is_plain(const char *name)
{
    static const char *const reserved[] = {"null", "true", "false", "yes", "no",
                                           "on",   "off",  "y",     "n"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcasecmp(name, reserved[i]) == 0)
            return false;
    }
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    }
    return isalpha((unsigned char)name[0]);
}

/* A JSON string is a YAML one too. */
static void put_scalar(struct buffer *out, const char *text)
{
    json_t *string = is_plain(text) ? NULL : json_string(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    buffer_format(out, "%s", quoted ? quoted : text);
    free(quoted);
    json_decref(string);
}

void conversion_put_schema_file(const struct conversion *conversion, struct buffer *out)
{
    const struct shape *shape = conversion->shape;
    for (size_t i = 0; i < shape->schema.count; i++) {
        struct reading reading = shape->readings[i];
        if (shape->columns.columns[i].from_name && !reading.declared)
            continue;
        /* A declared TIMESTAMP is in UTC whenever its values have zones. */
        reading.type.utc = false;
        put_scalar(out, shape->schema.fields[i].name);
        buffer_format(out, ": ");
        put_scalar(out, type_name(reading.type).text);
        if (reading.doubt)
            buffer_format(out, " # %s", doubt_cause(reading.doubt));
        buffer_append_byte(out, '\n');
    }
}
