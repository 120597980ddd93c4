/* Carries a recorded run to its end, in this process's allocation if it has one. A killed attempt
 * is started again from the journal, on the nodes that remain; a job that fairway submitted
 * requeues itself before its time limit or on preemption. */
#pragma once

#include "orchestrator/runs/plan.h"

/* Records the end in the run's status, and fails with the same error. A job that was requeued
 * fails with ERROR_INTERRUPTED, and its run is pending again. */
int run_execute(struct run *run, struct error *err) MUST_CHECK;
