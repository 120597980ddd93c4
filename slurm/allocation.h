/* The Slurm allocation that this process is in, and the command that starts MPI ranks on it. */
#pragma once

#include "core/base/memory.h"
#include "core/config/table_config.h"

struct allocation {
    uint32_t job_id; /* 0 outside any */
    size_t nodes, cpus;
    const char *node_list; /* names joined by commas, once nodes have left the job; else NULL */
    unsigned restarts;     /* how often the job has been requeued */
};

/* From Slurm's variables, which describe the job as it started. */
struct allocation allocation_current(void);

/* Joins with commas those of `nodes` that are not in `dropped`, which is joined likewise. */
const char *node_list_without(struct string_list nodes, const char *dropped, struct arena *arena);

struct launcher_command {
    struct string_list words; /* the program and its arguments go after them */
    const char *const *env;   /* as in process_options */
};

/* The command for `ranks` ranks: `launcher` if it has words, else srun in an allocation and
 * mpirun outside one. Those two get the options that our ranks need, and any other only -n. */
struct launcher_command launcher_command(const struct allocation *allocation,
                                         struct string_list launcher, size_t ranks,
                                         struct arena *arena);
