/* Ingests a small part of a table for real, in a scratch folder, and measures it. */
#pragma once

#include "core/ingest/assemble/assemble.h"
#include "core/ingest/convert/outline.h"

struct sample_request {
    const struct table_config *table;
    size_t workers;
    size_t times; /* as if there were this many copies of each input */
};

struct sampled_phase {
    const char *name; /* its label, less the table's name */
    size_t task_count;
    double seconds, cpu_seconds; /* summed over its tasks */
};

struct table_sample {
    /* Of the whole table. */
    size_t input_count, folder_count;
    double input_bytes;
    double list_seconds;
    struct outline outline;

    /* Of the part that was ingested. */
    struct table_layout layout;
    size_t partition_count;
    double plain_bytes; /* that waited for a merge */
    struct output_list files;
    struct sampled_phase *phases; /* in order; those of one name are added up */
    size_t phase_count;
    double removal_seconds; /* of all that it staged and wrote */
    double slot_memory;     /* bytes */
};

/* The sample lives in `arena`. The table, its manifest and the project's runs stay as they are.
 * Bad input in the sampled part fails as it would in a run. */
int table_sample_take(const struct sample_request *request, struct arena *arena,
                      struct table_sample *sample, struct error *err) MUST_CHECK;
