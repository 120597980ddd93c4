/* What is true of a run now. Its status file cannot tell that it is still queued, or that it died
 * without a word, so this also looks at its process and asks Slurm. */
#pragma once

#include "core/schedule/run_status.h"
#include "orchestrator/options.h"
#include "slurm/controller.h"
#include "slurm/job_end.h"

#define RUN_SCRIPT_NAME "job.sbatch"

struct observation {
    struct run_status status;
    struct short_text
        note; /* what a pending job waits for, or why Slurm could not tell; or empty */
};

/* A silent controller is a note, not a failure. Without `asks_slurm`, a Slurm job is taken at its
 * word. */
int run_observe(struct run *run, bool asks_slurm, struct observation *seen,
                struct error *err) MUST_CHECK;

static inline bool run_has_ended(const struct run_status *status)
{
    return status->state != RUN_PENDING && status->state != RUN_RUNNING;
}

/* Fails with ERROR_USAGE if the run is pending or running. */
int run_check_ended(struct run *run, struct error *err) MUST_CHECK;

/* Opens the run that a command's operand names, else the project's latest. */
int run_find_named(struct run *run, const struct options *options, struct error *err) MUST_CHECK;

/* Asks the controller about the run's job, and not about a later one with the same id. */
int run_describe_job(const struct run *run, struct slurm_job *job, struct arena *arena,
                     struct error *err) MUST_CHECK;

/* The file that a submitted or detached run prints to. The caller frees it. */
char *run_log_path(const struct run *run);
/* Why Slurm ended the job, by what it wrote at the end of that file. */
enum job_end run_last_words(const struct run *run);
