/* The ends of a run. One that cannot be recorded is a warning: it changes nothing of the work. */
#pragma once

#include "core/schedule/run_status.h"
#include "slurm/job_end.h"

#define CAUSE_NOT_STARTED "not started"

/* Returns 0. */
int run_succeed(struct run *run);
/* Records `err` as the run's end, and returns -1. `cause` may be NULL. */
int run_fail(struct run *run, enum run_state state, const char *cause, struct error *err);

/* Fills `err` for a run that `end` stopped, with `detail` unless that is NULL. Returns the state
 * that such a run is in. */
enum run_state ending_explain(enum job_end end, const char *detail, struct error *err);
/* Both of the above. */
int run_fail_by(struct run *run, enum job_end end, const char *detail, struct error *err);

/* Makes the run pending again, for a job that is being requeued because of `end`. */
int run_requeue_note(struct run *run, struct run_status *status, enum job_end end,
                     struct error *err) MUST_CHECK;
