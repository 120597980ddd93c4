#include "core/ingest/convert/hive.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/message.h"
#include "core/base/utf8.h"

static const char null_name[] = "__HIVE_DEFAULT_PARTITION__";

static void put_encoded(struct buffer *out, struct bytes text, bool disguise_first)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte == 0x7f || strchr("\"#%'*/:=?[\\]^{", byte) ||
            (i == 0 && disguise_first))
            buffer_format(out, "%%%02X", byte);
        else
            buffer_append_byte(out, (char)byte);
    }
}

void hive_key_put(struct buffer *out, const char *key)
{
    /* Readers pass over folders that start with these. */
    put_encoded(out, bytes_of(key), key[0] == '_' || key[0] == '.');
}

void hive_folder_put(struct buffer *out, const char *key, const struct bytes *value_or_null)
{
    hive_key_put(out, key);
    buffer_append_byte(out, '=');
    struct bytes value = value_or_null ? *value_or_null : bytes_of(null_name);
    bool looks_null = bytes_equal(value, bytes_of(null_name)) ||
                      (value.size == 4 && strncasecmp(value.data, "null", 4) == 0);
    put_encoded(out, value, value_or_null && looks_null);
}

static const char *decode(struct bytes text, struct arena *arena)
{
    char *plain = arena_new(arena, text.size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char *at = (const unsigned char *)text.data + i;
        if (at[0] == '%' && i + 2 < text.size && isxdigit(at[1]) && isxdigit(at[2])) {
            plain[size++] = (char)strtol((char[]){(char)at[1], (char)at[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            plain[size++] = (char)at[0];
        }
    }
    return strlen(plain) == size && utf8_valid_size((struct bytes){plain, size}) == size ? plain
                                                                                         : NULL;
}

int hive_folder_parse(struct bytes name, struct arena *arena, const char **key, const char **value,
                      struct error *err)
{
    const char *equals = memchr(name.data, '=', name.size);
    if (!equals || equals == name.data)
        return 0;
    size_t key_size = (size_t)(equals - name.data);
    struct bytes written = {equals + 1, name.size - key_size - 1};
    *key = decode((struct bytes){name.data, key_size}, arena);
    *value = decode(written, arena);
    if (!*key || !*value) {
        error_set(err, ERROR_DATA, "the folder name %s is not UTF-8 text", quoted_text(name).text);
        return error_hint(err, "rename the folder");
    }
    if (bytes_equal(written, bytes_of(null_name)))
        *value = NULL;
    return 1;
}
