/* One member's columns: those in its text, after `rename`, and then its constants. */
#pragma once

#include "core/ingest/convert/constants.h"
#include "core/ingest/convert/shape.h"
#include "core/read/input_reader.h"

struct bound_column {
    uint32_t target;  /* its position in the shape, or INTERNER_ABSENT */
    bool is_constant; /* a column in the text may be one too, and must then agree with it */
    const char *constant;
    unsigned forms; /* see struct gathered */
};

struct binding {
    size_t count, text_count;
    struct bound_column *bound;
    struct census found;  /* numbered as `bound` is; gathers the member's evidence */
    bool *fed;            /* by column of the shape: whether the member has it */
    bool has_new_columns; /* the shape lacks some */

    const struct table_config *table;
    struct shape *shape;
    struct constants *constants;
    struct buffer names, last_names;
    uint32_t *constant_positions;
};

/* Borrows its arguments. */
struct binding *binding_create(const struct table_config *table, struct shape *shape,
                               struct error *err);
void binding_destroy(struct binding *binding);

/* Binds the member that `reader` has started on. Fails with ERROR_DATA and no place. */
int binding_start(struct binding *binding, const struct input_reader *reader, const char *path,
                  const char *member, struct error *err) MUST_CHECK;
/* Binds the names that the reader's last block has added, and keeps the evidence so far. */
int binding_follow(struct binding *binding, const struct input_reader *reader, const char *path,
                   const char *member, struct error *err) MUST_CHECK;
/* How to read a column, whether or not the shape has it. */
const struct reading *binding_reading(const struct binding *binding, size_t column);
/* Notes that the format marks some of a column's values as strings. */
void binding_note_strings(struct binding *binding, size_t column);
void binding_put_evidence(const struct binding *binding, struct buffer *out);
