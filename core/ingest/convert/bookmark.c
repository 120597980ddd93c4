#include "core/ingest/convert/bookmark.h"

#include "core/base/memory.h"

int bookmark_open(struct bookmark *bookmark, const struct table_config *table,
                  const struct input_file *file, uint64_t member, struct error *err)
{
    if (bookmark->source && bookmark->next_member <= member &&
        strcmp(bookmark->path, file->path) == 0)
        return 0;
    bookmark_close(bookmark);
    bookmark->file = *file;
    bookmark->file.path = bookmark->path = string_copy(file->path);
    bookmark->source = source_open(table, &bookmark->file, err);
    return bookmark->source ? 0 : -1;
}

void bookmark_close(struct bookmark *bookmark)
{
    source_destroy(bookmark->source);
    free(bookmark->path);
    *bookmark = (struct bookmark){0};
}
