/* Why a Slurm job ended. The controller forgets a job minutes after its end, so this also reads
 * Slurm's accounts and the last words in the job's log. */
#pragma once

#include <stdint.h>

enum job_end {
    JOB_END_NONE, /* it has not ended, or nothing tells */
    JOB_END_COMPLETED,
    JOB_END_KILLED, /* it failed, for no reason that Slurm knows */
    JOB_END_CANCELLED,
    JOB_END_TIME_LIMIT,
    JOB_END_OUT_OF_MEMORY,
    JOB_END_NODE_FAILURE,
    JOB_END_PREEMPTED,
};

/* From a state as squeue or sacct names it. */
enum job_end job_end_of_state(const char *state);
/* From sacct. It may take seconds. */
enum job_end job_end_from_accounts(uint32_t job_id);
/* From what Slurm wrote at the end of the job's output. */
enum job_end job_end_from_log(const char *path);

/* "time limit", "out of memory". */
const char *job_end_cause(enum job_end end);
/* What to do about it. */
const char *job_end_advice(enum job_end end);
