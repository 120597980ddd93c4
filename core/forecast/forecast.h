/* Plays workloads through the real scheduler, on a modelled allocation. */
#pragma once

#include "core/config/settings.h"
#include "core/forecast/workload.h"
#include "core/schedule/scaling.h"

/* What a sample cannot tell about a cluster. */
struct assumptions {
    double filesystem_bytes_per_second, node_bytes_per_second;
    double trip_seconds; /* to a metadata server */
    double cpu_speed;    /* of a compute node's CPU, over this machine's */
    double start_seconds;
};

/* From slurm.assume, with defaults. */
struct assumptions assumptions_of(const struct settings *settings);

struct hardware {
    size_t nodes, cpus_per_node;
    size_t workers; /* from one a node to one a CPU */
    struct scaling scaling;
    bool has_ranks;                        /* each worker is a process */
    const struct assumptions *assumptions; /* NULL: this machine, as the sample found it */
};

struct stage_forecast {
    const char *table, *name;
    size_t task_count; /* 0 where the master works alone */
    double seconds, trips;
};

struct forecast {
    double seconds;
    double busy;        /* the share of all CPUs' time that tasks fill, waiting for files or not */
    double cpu_use;     /* the share in which they compute */
    double node_memory; /* bytes: an upper bound */
    struct stage_forecast *stages;
    size_t stage_count;
};

/* The workloads run one after another. The result lives in `arena`. */
struct forecast forecast_make(const struct workload *workloads, size_t count,
                              const struct hardware *hardware, struct arena *arena);
