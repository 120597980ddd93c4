/* Runs a recorded job on threads of this process. */
#pragma once

#include "core/schedule/run_record.h"

/* Makes one attempt with `workers` threads; 0 means resources_default_workers(), from
 * core/schedule/resources.h. The status says how the attempt ended, and the caller then ends the
 * run with run_status_end. The error is not printed.
 *
 * Meanwhile SIGINT, SIGTERM and SIGUSR1 stop the job as mpi_worker/contract.h describes, and it
 * fails with ERROR_INTERRUPTED. */
int local_engine_run(struct run *run, size_t workers, struct error *err) MUST_CHECK;
