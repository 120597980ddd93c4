#include "core/config/loader.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_MISTAKE_BYTES = 1024 };

void mistake_add(struct loader *loader, struct place place, const char *format, ...)
{
    char what[MAX_MISTAKE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);

    char *text = string_format("%s:%zu: %s", place.file, place.line, what);
    size_t count = loader->mistake_texts.count;
    if (interner_add(&loader->mistake_texts, bytes_of(text)) == count) {
        loader->mistakes = memory_grow(loader->mistakes, &loader->mistake_capacity, count + 1,
                                       sizeof *loader->mistakes);
        loader->mistakes[count] =
            (struct mistake){place, loader->mistake_texts.items[count].data, count};
    }
    free(text);
}

void mistake_add_error(struct loader *loader, struct place place, const char *subject,
                       const struct error *err)
{
    mistake_add(loader, place, "%s: %s%s%s", subject, err->message, err->hint[0] ? "; " : "",
                err->hint);
}

static int mistake_compare(const void *left, const void *right)
{
    const struct mistake *a = left, *b = right;
    int order = strcmp(a->place.file, b->place.file);
    if (order)
        return order;
    if (a->place.line != b->place.line)
        return a->place.line < b->place.line ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

int loader_verdict(struct loader *loader, struct error *err)
{
    size_t count = loader->mistake_texts.count;
    if (count == 0)
        return 0;
    if (count == 1)
        return error_set(err, ERROR_USAGE, "%s", loader->mistakes[0].text);

    qsort(loader->mistakes, count, sizeof *loader->mistakes, mistake_compare);
    struct buffer list = {0};
    size_t shown = 0;
    for (; shown < count && list.size + MAX_MISTAKE_BYTES * 2 < sizeof err->message; shown++)
        buffer_format(&list, "\n  %s", loader->mistakes[shown].text);
    if (shown < count)
        buffer_format(&list, "\n  and %zu more", count - shown);
    error_set(err, ERROR_USAGE, "%zu mistakes in the config:%s", count, buffer_string(&list));
    buffer_release(&list);
    return -1;
}

void loader_release(struct loader *loader)
{
    interner_release(&loader->idle_keys);
    interner_release(&loader->mistake_texts);
    free(loader->mistakes);
}
