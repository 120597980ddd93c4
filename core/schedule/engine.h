/* What an engine gives the pool: workers, and a way to reach them. */
#pragma once

#include "core/schedule/pool.h"
#include "core/schedule/run_record.h"
#include "core/schedule/scheduler.h"

struct engine {
    const char *name;
    const struct worker_shape *workers;
    size_t worker_count;
    const char *const *host_names; /* by host number; not needed if workers cannot be lost */
    double silence_seconds;        /* after which a worker is lost; 0 if they cannot be */

    void *arg;
    /* Passes on orders (see protocol.h), in order, and never waits for the worker. */
    void (*send)(void *arg, size_t worker, struct bytes orders);
    /* Replaces `reports` with those that have come, waiting up to `seconds` for the first. */
    void (*receive)(void *arg, double seconds, struct buffer *reports);

    bool has_recorded; /* set by engine_drive: the status says how the attempt ended */
};

/* Makes one attempt at the run's job, and records in its status how that ended. The caller
 * catches the signals of stop_signal.h. */
int engine_drive(struct engine *engine, struct run *run, const struct job_kind *kind,
                 struct error *err) MUST_CHECK;
