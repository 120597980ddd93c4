#include "core/table/schema.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

static locale_t unicode_locale;

static void load_unicode_locale(void)
{
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Lowers the first character of `rest`, which is not ASCII, and returns its size. */
static size_t fold_character(struct bytes rest, struct buffer *out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode_locale);
    locale_t before = uselocale(unicode_locale);
    mbstate_t state = {0};
    wchar_t character = 0;
    size_t size = mbrtowc(&character, rest.data, rest.size, &state);
    if (size > rest.size) {
        size = 1;
        buffer_append(out, rest.data, size);
    } else {
        char *room = buffer_reserve(out, MB_CUR_MAX);
        out->size += wcrtomb(room, (wchar_t)towlower((wint_t)character), &state);
    }
    uselocale(before);
    return size;
}

void name_fold(struct bytes name, struct buffer *out)
{
    size_t at = 0;
    while (name.size && isspace((unsigned char)name.data[name.size - 1]))
        name.size--;
    while (at < name.size && isspace((unsigned char)name.data[at]))
        at++;
    while (at < name.size) {
        if ((unsigned char)name.data[at] < 0x80)
            buffer_append_byte(out, (char)tolower((unsigned char)name.data[at++]));
        else
            at += fold_character((struct bytes){name.data + at, name.size - at}, out);
    }
}

bool name_matches(const char *a, const char *b)
{
    return schema_find((struct schema){&(struct field){.name = a}, 1}, b) == 0;
}

int schema_find(struct schema schema, const char *name)
{
    struct buffer wanted = {0};
    struct buffer candidate = {0};
    int found = -1;
    name_fold(bytes_of(name), &wanted);
    for (size_t i = 0; i < schema.count && found < 0; i++) {
        candidate.size = 0;
        name_fold(bytes_of(schema.fields[i].name), &candidate);
        if (bytes_equal(buffer_bytes(&wanted), buffer_bytes(&candidate)))
            found = (int)i;
    }
    buffer_release(&wanted);
    buffer_release(&candidate);
    return found;
}

bool schema_equal(struct schema a, struct schema b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++) {
        if (strcmp(a.fields[i].name, b.fields[i].name) != 0 ||
            !type_equal(a.fields[i].type, b.fields[i].type))
            return false;
    }
    return true;
}

void schema_put(struct buffer *out, struct schema schema)
{
    wire_put(out, schema.count);
    for (size_t i = 0; i < schema.count; i++) {
        wire_put_bytes(out, bytes_of(schema.fields[i].name));
        type_put(out, schema.fields[i].type);
    }
}

struct schema schema_get(struct wire *in, struct arena *arena)
{
    size_t count = wire_get_count(in);
    struct field *fields = arena_new(arena, count, sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        struct bytes name = wire_get_bytes(in);
        fields[i].name = arena_copy(arena, name.data, name.size);
        fields[i].type = type_get(in);
    }
    return (struct schema){fields, count};
}
