/* One attempt at a run, in other processes: MPI ranks, or a fairway that runs the local engine.
 * Whatever kills them then leaves this process to try again, or to say what happened. */
#pragma once

#include <signal.h>

#include "core/base/process.h"
#include "core/schedule/run_status.h"
#include "orchestrator/runs/plan.h"
#include "slurm/allocation.h"

struct step {
    struct run *run;
    const struct launch_plan *plan;
    struct allocation allocation;

    /* These last from one step to the next. */
    int signal;     /* what told this process to stop, or 0 */
    double stop_at; /* when to act on a warning that came early, by clock_now; or 0 */

    /* How the latest step went. */
    bool started; /* the engine got as far as recording the attempt */
    size_t nodes_given_back;
    struct process_exit exit;
    struct run_status status;
};

/* Fails if this build cannot run the engine. */
int step_check_engine(enum engine engine, struct error *err) MUST_CHECK;

/* The signals that a step heeds. The caller keeps them blocked from before the first step until
 * after the last, so that none is lost between steps. */
sigset_t step_signals(void);

/* Runs the attempt to its end. Meanwhile it passes signals on, and gives spare nodes back. */
int step_run(struct step *step, struct error *err) MUST_CHECK;
/* Lets time pass between steps. Returns early once step->signal is set. */
void step_pause(struct step *step, double seconds);
