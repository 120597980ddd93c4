/* What the master asks of the workers: the phase's context, and portions of input to read. */
#pragma once

#include "core/base/interner.h"
#include "core/read/reader.h"

#define ALL_MEMBERS UINT32_MAX

/* A run of whole members of one input, or a span of its only member. */
struct portion {
    size_t input; /* known to the master alone */
    uint32_t first_member, member_count;
    struct span span;
};

void portion_put(struct buffer *out, const struct portion *portion, const struct input_file *file);
/* The file's path points into `in`. */
void portion_get(struct wire *in, struct portion *portion, struct input_file *file);

void input_file_put(struct buffer *out, const struct input_file *file);
struct input_file input_file_get(struct wire *in);

/* Appends "raw/a.csv:12" or "raw/a.zip/b.csv:12". `member` may be NULL, and `line` 0. */
void place_put(struct buffer *out, const struct table_config *table, const char *path,
               const char *member, uint64_t line);
/* Puts that before the error's message, and returns -1. */
int place_error(const struct table_config *table, const char *path, const char *member,
                uint64_t line, struct error *err);
