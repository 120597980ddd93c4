/* Decides how a column is stored in a file, and lays its values out that way. */
#pragma once

#include "core/table/batch.h"
#include "core/write/hdf5/library.h"

/* What a file's rows hold in one column. Starts zeroed. */
struct column_survey {
    uint64_t text_bytes;
    size_t longest;
    bool has_nulls, holds_nul, ends_in_nul;
};

void survey_put(struct buffer *out, const struct column *column, struct selection rows);
/* Adds what survey_put wrote. */
void survey_merge(struct column_survey *survey, struct wire *in);
/* Sets the spec's form and item_size. */
void survey_choose_form(const struct column_survey *survey, uint64_t rows,
                        struct dataset_spec *spec);

/* A row's text, which is empty where it is null. */
static inline struct bytes text_or_empty(const struct column *column, size_t row)
{
    return column->valid[row] ? column_text(column, row) : bytes_of("");
}

/* Appends the rows as a chunk holds them before it is filtered. Not for the variable forms. */
void items_append(const struct dataset_spec *spec, const struct column *column,
                  struct selection rows, struct buffer *out);
/* HDF5's shuffle filter: all first bytes, then all second bytes, and so on. */
struct bytes items_shuffle(struct bytes items, size_t item_size, struct buffer *room);
