/* A Slurm job on its way to sbatch. */
#pragma once

#include "orchestrator/launch.h"
#include "slurm/sizing.h"

/* A zeroed one is ready for use. */
struct submission {
    const struct settings *settings;
    struct job_size size;
    struct buffer script;
    struct arena arena;
};

/* Sizes the job, says how, and writes its script. A dry run does without Slurm if it must. */
int submission_prepare(struct submission *submission, const struct launch *request,
                       struct error *err) MUST_CHECK;
/* Submits the script for `run`, and records the job's id there. A failure ends the run. */
int submission_send(const struct submission *submission, struct run *run,
                    struct error *err) MUST_CHECK;
void submission_release(struct submission *submission);
