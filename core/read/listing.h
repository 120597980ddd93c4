/* Finds a table's input files. */
#pragma once

#include "core/config/table_config.h"

struct input_file {
    const char *path; /* absolute */
    uint64_t size;
    int64_t modified_ns;
    int64_t changed_ns; /* ctime, which shows a rewrite that kept the size and restored the mtime */
};

struct input_list {
    struct input_file *files; /* in byte order of their paths */
    size_t count;
};

/* Expands the table's root and path: a file, a folder or a glob, ** included. The result lives in
 * `arena`. A path that matches nothing gives an empty list. */
int input_list_find(const struct table_config *table, struct arena *arena, struct input_list *list,
                    struct error *err) MUST_CHECK;
