/* Every call into libhdf5. Few builds of it are thread-safe, so each function here holds one lock
 * for the whole process, and the slow work, compression, is left to the caller. */
#pragma once

#include "core/table/schema.h"

enum dataset_form {
    FORM_NUMBERS,       /* as the type's values lie in memory */
    FORM_FIXED_TEXT,    /* padded with NULs */
    FORM_VARIABLE_TEXT, /* holds no NUL */
    FORM_VARIABLE_BYTES,
};

struct dataset_spec {
    const struct field *field;
    size_t position;
    bool is_null_mask; /* of the field, rather than its values */
    enum dataset_form form;
    size_t item_size; /* this and what follows: not for the variable forms */
    size_t chunk_rows;
    bool shuffled, deflated;
};

static inline bool form_is_variable(enum dataset_form form)
{
    return form == FORM_VARIABLE_TEXT || form == FORM_VARIABLE_BYTES;
}

struct hdf5_file;

/* libhdf5 needs dozens of other libraries, whose loading would take longer than a small job. So
 * library.c is a module of its own, loaded when a file is first written. */
struct hdf5_library {
    /* Every dataset will have `rows` rows. */
    struct hdf5_file *(*create)(const char *path, uint64_t rows, struct error *err);
    /* Closes the file and frees it, even on failure. */
    int (*close)(struct hdf5_file *file, struct error *err);
    /* Returns the dataset's number. */
    int (*add)(struct hdf5_file *file, const struct dataset_spec *spec, struct error *err);
    /* Stores a whole chunk that has been through the dataset's filters. */
    int (*put_chunk)(struct hdf5_file *file, int dataset, uint64_t first_row, struct bytes chunk,
                     struct error *err);
    int (*put_variable)(struct hdf5_file *file, int dataset, uint64_t first_row,
                        const struct bytes *values, size_t count, struct error *err);
};
