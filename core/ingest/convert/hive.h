/* Folder names of the form key=value. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"

/* Appends the part before the equals sign. */
void hive_key_put(struct buffer *out, const char *key);
/* Appends a name that every reader decodes to `value`, and that has no slash in it. */
void hive_folder_put(struct buffer *out, const char *key, const struct bytes *value_or_null);

/* Returns 1 with the decoded key and value (NULL for null) in `arena`, or 0 for an ordinary name.
 */
int hive_folder_parse(struct bytes name, struct arena *arena, const char **key, const char **value,
                      struct error *err) MUST_CHECK;
