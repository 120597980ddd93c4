/* A run's trace, boiled down to a size that does not depend on the number of its tasks. */
#pragma once

#include "core/base/interner.h"
#include "core/schedule/run_status.h"
#include "core/schedule/trace.h"

enum { ACTIVITY_STEPS = 300, LISTED_FAILURES = 20 };

/* Phases with one label count as one. */
struct phase_activity {
    uint64_t tasks;
    double task_seconds, cpu_seconds;
    double start, end;
};

/* One task, or neighbours on one worker that are too short to be drawn apart. */
struct bar {
    uint32_t phase, tasks;
    double start, end, task_seconds;
    bool has_failure;
};

struct lane {
    struct bar *bars;
    size_t count, capacity;
};

struct noted_task {
    uint32_t phase;
    size_t worker;
    double seconds;
    char *name;
    char *failure; /* why it failed, or NULL */
};

/* Times are in seconds since the run started. */
struct activity {
    double seconds;
    struct interner labels;
    struct phase_activity *phases; /* by label */
    struct lane *lanes;            /* by worker */
    size_t lane_count;
    /* For each equal step of the run: on average, and at its end. */
    double running[ACTIVITY_STEPS], cpus[ACTIVITY_STEPS], backlog[ACTIVITY_STEPS];

    uint64_t failures, reused;
    double task_seconds, cpu_seconds;
    uint64_t peak_memory; /* of any one process */
    struct noted_task slowest[TRACE_SLOWEST], failed[LISTED_FAILURES];
    size_t slowest_count, failed_count;
};

/* Release the activity whether or not this fails. */
int activity_read(struct activity *activity, const struct run *run, const struct run_status *status,
                  struct error *err) MUST_CHECK;
void activity_release(struct activity *activity);
