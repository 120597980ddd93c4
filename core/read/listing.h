/* Finds a table's input files. */
#pragma once

#include <time.h>

#include "core/base/clock.h"
#include "core/config/table_config.h"

struct input_file {
    const char *path; /* absolute */
    uint64_t size;
    int64_t modified_ns;
    int64_t changed_ns; /* ctime, which shows a rewrite that kept the size and restored the mtime */
    uint64_t inode;     /* this and the next are not sent with a task */
    bool is_link;
    /* NULL; or a plain file to read in its place, which the size and modified_ns are then of. */
    const char *content;
};

struct input_list {
    struct input_file *files; /* in byte order of their paths */
    size_t count;
};

/* Expands the table's root and path: a file, a folder or a glob, ** included. The result lives in
 * `arena`. A path that matches nothing gives an empty list. Folders and wildcards pass over
 * clutter (see file_name.h) and the project's own output, and enter no folder twice. */
int input_list_find(const struct table_config *table, struct arena *arena, struct input_list *list,
                    struct error *err) MUST_CHECK;

/* The steps of input_list_find. Matching gives paths alone. */
int input_list_match(const struct table_config *table, struct arena *arena, struct input_list *list,
                     struct error *err) MUST_CHECK;
/* Does the next two for the whole list. */
int input_list_stat(struct input_list *list, struct error *err) MUST_CHECK;
/* Fills in the size and times, and clears the path of whatever is not a regular file. */
int input_file_stat(struct input_file *file, struct error *err) MUST_CHECK;
/* Drops the files that have no path, and links to files that are listed themselves. */
void input_list_compact(struct input_list *list);

/* Sets the error for a table whose path matches nothing, and returns -1. */
int input_list_refuse_empty(const struct table_config *table, struct error *err);
