/* A member's column names. A zeroed one is ready for use. */
#pragma once

#include "core/config/table_config.h"

struct names {
    const char **items;
    size_t count, capacity;
    struct arena arena;
};

/* Copies the name, less the blanks around it. */
void names_add(struct names *names, struct bytes name);
/* Takes the declared columns that the text holds: all but those from `metadata`, the file's name or
 * its key=value folders. `member` is NULL outside archives. */
void names_set_declared(struct names *names, const struct table_config *table, const char *path,
                        const char *member);
/* Whether `rename` or the schema has column_N for this position, which counts from 1. */
bool names_config_has_unnamed(const struct table_config *table, size_t position);
/* Calls an empty name column_N after its position, and a repeated one NAME_2, NAME_3... */
void names_make_distinct(struct names *names);
/* Leaves the list empty and ready for use. */
void names_release(struct names *names);
