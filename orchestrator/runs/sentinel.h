/* A job asks Slurm to let it outlive its nodes. Slurm 22.05 grants that even for the node that runs
 * the script, and the job then holds its other nodes, doing nothing, until its time limit. So a
 * small process on another node watches for that, and requeues or ends the job. */
#pragma once

#include "core/base/process.h"
#include "core/schedule/run_record.h"

/* Starts the sentinel unless `srun` still runs it. A job works without one, so failure is only
 * reported. The sentinel ends with the job. */
void sentinel_post(const struct run *run, struct process *srun);

/* The sentinel's own side. `node` runs the job's script. */
int sentinel_watch(struct run *run, const char *node, struct error *err) MUST_CHECK;
