/* Shared by the pool's files: the attempt as a whole (pool.c), a phase (pool_phase.c), and a
 * phase's use of the journal (pool_resume.c). */
#pragma once

#include "core/schedule/engine.h"
#include "core/schedule/journal.h"
#include "core/schedule/progress.h"
#include "core/schedule/protocol.h"
#include "core/schedule/run_status.h"

/* The master's line to one worker. */
struct link {
    struct buffer orders; /* not yet sent */
    bool has_context;     /* the worker holds the current phase's */
    double heard;         /* on the pool's `listened` clock */
};

struct pool {
    struct run *run;
    struct engine *engine;
    struct scheduler *scheduler;
    const struct scheduler_counts *counts;
    struct journal *journal;

    struct link *links;
    size_t *addressed; /* the workers whose links hold orders */
    size_t addressed_count;
    struct buffer reports;
    /* What workers hold from a continued phase. */
    const struct task_kind *kept_kind;
    struct digest kept_context;

    struct run_status status;
    struct trace trace;
    double now;      /* as of the latest pool_receive */
    double listened; /* time spent listening: a worker is not silent while the master is away */
    double next_tick, next_stop_check;
};

void pool_order(struct pool *pool, size_t worker, const struct order *order);
void pool_send(struct pool *pool);
/* Waits briefly for reports. Read them with pool_next_report, which deals with heartbeats and
 * signals itself, and drops what lost workers say. */
struct wire pool_receive(struct pool *pool);
bool pool_next_report(struct pool *pool, struct wire *in, struct report *report);

/* Once a second: saves the status and trace, and gives up on silent workers, passing each task
 * that they held to `lost`. */
void pool_tick(struct pool *pool, void (*lost)(void *arg, size_t worker, size_t index), void *arg);
/* Records the number of active workers, if it has changed. */
void pool_note_scaling(struct pool *pool, size_t backlog);
/* Offers a worker's host back to Slurm. */
void pool_note_spare(struct pool *pool, size_t worker);
/* Fails if every worker is lost. */
int pool_check_workers(const struct pool *pool, struct error *err) MUST_CHECK;

#define NO_FAILURE SIZE_MAX

struct phase_run {
    struct pool *pool;
    const struct phase *phase;
    uint32_t number;
    struct journal *journal; /* NULL if the phase keeps none */
    struct progress progress;
    struct buffer scratch;
    double slowest[TRACE_SLOWEST]; /* seconds, in descending order */
    double stop_time; /* when running tasks are, or were, cancelled; infinite until a signal */

    /* The tasks before a failed one still finish, so that the error reported is the first in the
     * input, whatever the timing. */
    size_t failed_index;
    struct error *err;
};

/* Gives up the tasks from `index` on. */
void phase_fail(struct phase_run *run, size_t index, const struct error *failure);
bool phase_result_has_failed(const struct phase *phase, struct bytes result);
/* Counts a new or journalled result, and hands it to the job. */
int phase_commit(struct phase_run *run, size_t index, struct bytes result, struct error *err);

/* These do nothing in a phase without a journal. */
int phase_replay(struct phase_run *run, struct error *err) MUST_CHECK;
void phase_note_result(struct phase_run *run, size_t index, struct bytes result);
void phase_note_strikes(struct phase_run *run, size_t index, unsigned strikes);
/* Writes what was noted, or fails the phase. */
void phase_save(struct phase_run *run, bool must_sync);
