/* How a run used what it was given, and what to ask for next time. */
#pragma once

#include <jansson.h>

#include "orchestrator/report/activity.h"
#include "slurm/sizing.h"

struct review {
    const struct run *run;
    const struct run_status *status;
    struct activity activity;

    size_t nodes, cpus; /* CPUs in all */
    double node_memory; /* bytes allocated; 0 if the event log is gone */
    double node_memory_used;
    json_t *tables; /* the run's events about its tables */

    struct job_shape next;
    const char *caveat; /* why `next` may be off, or NULL */
};

/* Borrows the run, which has started, and its status. Release whether or not this fails. */
int review_make(struct review *review, const struct run *run, const struct run_status *status,
                struct error *err) MUST_CHECK;
void review_release(struct review *review);

static inline double review_share(const struct review *review, double seconds)
{
    return seconds / review->activity.seconds / (double)review->cpus;
}

/* Each appends to `out`. */
void review_put_text(const struct review *review, struct buffer *out);
void review_put_page(const struct review *review, struct buffer *out);
