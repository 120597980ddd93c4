/* Questions and requests to Slurm's controller. Each runs the fairway-slurm helper, the only
 * program that links libslurm, and fails within seconds if there is no answer. Sites limit
 * polling, so ask seldom. */
#pragma once

#include <time.h>

#include "core/base/process.h"
#include "slurm/sizing.h"

/* The path of Slurm's config file, or NULL if this machine has none. The caller frees it. */
char *slurm_config_find(void);
/* Fails, saying why and what to do, unless Slurm is configured here. */
int slurm_check_present(struct error *err) MUST_CHECK;
/* Runs a Slurm program on the config that was found. Without one, Slurm's programs search DNS for
 * a controller and stall, so they are never started. Fails with what the program said unless it
 * exits 0 within capture->timeout. `env` is as in process_options, and may be NULL. */
int slurm_run(const char *const *argv, const char *const *env, struct capture *capture,
              struct error *err) MUST_CHECK;

/* Whether this build has the helper. Without it, only cancel and requeue work. */
bool controller_has_helper(void);

/* The release of Slurm that the helper was built for, such as "22.05"; or NULL. */
const char *controller_library_release(struct arena *arena, struct error *err);

/* Everything that these two give lives in `arena`. */
int controller_list_partitions(struct partition_list *list, struct arena *arena,
                               struct error *err) MUST_CHECK;

struct slurm_job {
    const char *state; /* as squeue names it, such as "PENDING"; NULL if Slurm has forgotten it */
    const char *waits_for; /* while it is pending; may be empty */
    bool ending;           /* some of its processes may still run, whatever its state */
    bool preempted;        /* it has been chosen, and may be in its grace time */
    time_t start, end;     /* actual or expected; 0 if unknown */
    uint64_t limit;        /* seconds; 0 for none */
    uint64_t cpus;
    struct string_list nodes;
};

/* Slurm reuses ids, so if `script` is not NULL, a job whose script's path does not contain it
 * counts as forgotten. */
int controller_describe_job(uint32_t id, const char *script, struct slurm_job *job,
                            struct arena *arena, struct error *err) MUST_CHECK;

/* When a job of this size would start if it were submitted now. */
int controller_estimate_start(const struct job_size *size, const struct settings *settings,
                              time_t *start, struct error *err) MUST_CHECK;

int controller_cancel(uint32_t id, struct error *err) MUST_CHECK;
/* Slurm ends the running job at once, and starts its script again later. */
int controller_requeue(uint32_t id, struct error *err) MUST_CHECK;
/* Gives back all of a job's nodes but `kept`, whose names are joined by commas. */
int controller_shrink(uint32_t id, const char *kept, struct error *err) MUST_CHECK;
