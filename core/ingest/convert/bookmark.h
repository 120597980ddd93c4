/* A worker's place in an archive. Members can only be reached in order, so a task that started
 * from the first each time would make many members cost their number squared. */
#pragma once

#include "core/read/source.h"

/* A zeroed bookmark is ready for use. */
struct bookmark {
    struct source *source;
    uint64_t next_member; /* the one that source_next gives; the caller counts */
    struct input_file file;
    char *path;
};

/* Makes `source` stand at or before that member of the file. Borrows `table`. */
int bookmark_open(struct bookmark *bookmark, const struct table_config *table,
                  const struct input_file *file, uint64_t member, struct error *err) MUST_CHECK;
void bookmark_close(struct bookmark *bookmark);
