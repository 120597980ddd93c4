/* The one way in which a command starts a job: on threads, on MPI ranks here, or as a Slurm job,
 * as the options and the config choose. */
#pragma once

#include "core/schedule/run_record.h"
#include "orchestrator/options.h"

enum launch_wait {
    LAUNCH_AS_ASKED, /* waits here; prints a Slurm job's id on stdout, and follows it with --wait */
    LAUNCH_WAIT,     /* always waits, and leaves stdout to the caller's results */
    LAUNCH_DETACH,   /* never waits; prints the run's id, or the Slurm job's, on stdout */
};

struct launch {
    const char *kind; /* the name of a job_kind */
    /* All that the job knows. Its paths must be absolute: a Slurm job starts in the project's
     * folder. */
    struct bytes spec;
    const struct options *options;
    const struct config *config; /* from options_load_config */
    /* The command that does the same job in place, for the job script; NULL means "run". */
    const char *command;
    bool submit; /* as a Slurm job, even without --slurm */
    enum launch_wait wait;

    bool finished; /* set by launch: the job ran to its end and succeeded, so has its results */
};

/* Fails with the job's own error if it waited for the job. With --dry-run, a Slurm job's script
 * is printed and no run is made; any other dry run is for the caller to handle. Close `run`
 * whether or not this fails. */
int launch(struct launch *request, struct run *run, struct error *err) MUST_CHECK;

/* The limit on a job's workers, and how they scale up to it. */
size_t launch_most_workers(const struct settings *settings, enum engine engine);
struct scaling launch_scaling(const struct settings *settings, size_t most);

static inline bool launch_submits(const struct launch *request)
{
    return request->submit || option_given(request->options, OPTION_SLURM);
}

/* How many CPUs a command may use in place: a login node is shared by all of a cluster's users.
 * Returns 0 for as many as it can. */
size_t launch_workers_here(const struct settings *settings);
