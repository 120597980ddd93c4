/* Columns that have one value for a whole member: from naming_pattern, key=value folders and
 * metadata. */
#pragma once

#include "core/config/table_config.h"

struct constant {
    const char *name;
    const char *value; /* NULL for null */
};

struct constants;

/* Borrows `table`. */
struct constants *constants_create(const struct table_config *table, struct error *err);
void constants_destroy(struct constants *constants);

/* `member` is NULL outside archives. The list is valid until the next call. A name that
 * naming_pattern does not match is ERROR_DATA, with no place in the message. */
int constants_find(struct constants *constants, const char *path, const char *member,
                   const struct constant **list, size_t *count, struct error *err) MUST_CHECK;
