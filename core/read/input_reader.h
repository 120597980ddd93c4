/* Reads a member of any format, with the reader that the format calls for. The functions are those
 * of reader.h, except that names may be added with any block. */
#pragma once

#include "core/read/reader.h"
#include "core/sql/session.h"

struct input_reader;

struct input_reader_options {
    bad_row_fn on_bad_row;
    void *arg;
    uint64_t memory_bytes; /* for DuckDB */
    const atomic_bool *stop;
    bool is_sampling; /* only the first block of each member will be read */
};

struct input_reader *input_reader_create(const struct table_config *table,
                                         struct input_reader_options options);
void input_reader_destroy(struct input_reader *reader);

/* Says which files will be read next, in order, so that small ones can be read together. Borrows
 * the list until the next call. */
void input_reader_expect(struct input_reader *reader, struct input_list files);
int input_reader_start(struct input_reader *reader, struct source *source, struct span span,
                       struct error *err) MUST_CHECK;
/* Whether the member that it has started on can be read in spans. */
bool input_reader_can_split(const struct input_reader *reader);
const char *const *input_reader_names(const struct input_reader *reader, size_t *count);
int input_reader_next(struct input_reader *reader, struct row_block *block,
                      struct error *err) MUST_CHECK;
const struct reader_progress *input_reader_progress(const struct input_reader *reader);

/* The columns' types, where the member states them; else NULL. */
const struct type *input_reader_types(const struct input_reader *reader);
/* For a member that states its types. Text is cells of the block. */
struct sql_column input_reader_values(const struct input_reader *reader, size_t column);
/* For any other member. Returns whether the format says that some of the cells are strings, which
 * are then no numbers or booleans, whatever they look like. */
bool input_reader_cells(struct input_reader *reader, size_t column, struct cell *cells,
                        uint8_t *present);
