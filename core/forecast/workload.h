/* What a full ingest of a table has to do, on any hardware: a sample, scaled up. */
#pragma once

#include "core/forecast/table_sample.h"

struct work {
    double seconds_here; /* as measured on this machine, its file system included */
    double cpu_seconds;
    double bytes; /* read and written */
    double trips; /* to a metadata server */
};

enum stage_place {
    STAGE_MASTER,
    STAGE_WORKERS,
    STAGE_EITHER, /* on the workers if they have many hosts */
};

struct stage {
    const char *name;
    enum stage_place place;
    struct work work;     /* in all */
    size_t task_count;    /* on the master: over how many steps its trips can be overlapped */
    const double *shares; /* of the work, by task; NULL if they are even */
};

struct workload {
    const char *table;
    struct stage *stages;
    size_t stage_count;
    size_t input_count;
    double input_bytes, text_bytes, sampled_bytes;
    double output_files, output_bytes;
    double master_memory, slot_memory; /* bytes: upper bounds */
};

/* The workload lives in `arena`. */
int workload_measure(const struct sample_request *request, struct arena *arena,
                     struct workload *workload, struct error *err) MUST_CHECK;
