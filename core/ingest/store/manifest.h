/* The record of a published table: what went in, under which config, and which files came out.
 * Paths are relative to the project folder where they lie below it, so that a project can move. */
#pragma once

#include "core/base/interner.h"
#include "core/config/table_config.h"
#include "core/ingest/store/tree.h"

enum { ASPECT_COUNT = ASPECT_CHECKS + 1 };

struct manifest_input {
    const char *path;
    struct stamp stamp;
    int64_t changed_ns;
    uint64_t fingerprint; /* 0: not taken */
    uint64_t inode;       /* kept only with a fingerprint */
    uint64_t generation;  /* the one that brought in this content */
    uint64_t rows, bad_rows, bad_values;
    uint64_t reject_bytes;           /* of its lines in the file of rejects */
    struct bytes evidence, findings; /* see struct input_facts */
    struct bytes partitions;         /* a partition_set */
};

/* Holds rows of the inputs that feed its partition and whose generation is in its range. */
struct manifest_output {
    const char *path; /* below the table's folder */
    struct stamp stamp;
    uint64_t fingerprint;
    uint32_t partition;
    uint64_t rows;
    uint64_t first_generation, generation; /* the latter wrote the file */
};

/* A zeroed manifest describes a table that was never published. */
struct manifest {
    uint64_t generation; /* counts publications */
    const char *run;     /* the id of the run that made the last one */
    bool is_reset;       /* the next run rebuilds everything */
    const char *folder;  /* the table's */
    const char *root;    /* the inputs' */
    uint64_t
        home_inode; /* of the manifest's folder: another one means that the project is a copy */
    struct digest config[ASPECT_COUNT];
    enum output_format format;
    struct schema schema; /* the stored columns, then the partition columns */
    size_t stored_column_count;
    struct interner partitions; /* folders, "" if there are none; some may no longer have rows */
    struct manifest_input *inputs;
    size_t input_count;
    struct manifest_output *outputs; /* in order of path */
    size_t output_count;
    struct arena arena;
    struct buffer stored;
};

/* A missing file gives a zeroed manifest. Fails with ERROR_DAMAGED if the checksum is wrong.
 * Release the manifest whether or not this fails. */
int manifest_load(struct manifest *manifest, const char *path, struct error *err) MUST_CHECK;
/* Writes and syncs the file and its folder. */
int manifest_save(const struct manifest *manifest, const char *path, struct error *err) MUST_CHECK;
void manifest_release(struct manifest *manifest);

void manifest_sort_outputs(struct manifest *manifest);
/* NULL if the table has no such file. */
const struct manifest_output *manifest_find_output(const struct manifest *manifest,
                                                   const char *path);
bool manifest_has_config(const struct manifest *manifest, const struct table_config *table,
                         enum config_aspect aspect);

struct manifest_totals {
    uint64_t rows, bad_rows, bad_values, reject_bytes, input_bytes, output_bytes;
    size_t partitions; /* those that have files */
};

struct manifest_totals manifest_add_up(const struct manifest *manifest);
