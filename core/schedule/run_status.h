/* A run's status.json. It has one writer at a time: the engine while it runs (at its start and
 * end, and at most once a second between), and the launcher before and after. Only the launcher
 * ends a run, since only it knows whether another attempt follows. */
#pragma once

#include "core/schedule/run_record.h"

enum run_state { RUN_PENDING, RUN_RUNNING, RUN_SUCCEEDED, RUN_FAILED, RUN_CANCELLED };

/* How the latest start of an engine ended. */
enum attempt_end {
    ATTEMPT_UNFINISHED,  /* it still runs, died, or lost every worker: another may finish the job */
    ATTEMPT_SUCCEEDED,   /* the job is done */
    ATTEMPT_FAILED,      /* see `error`; another attempt would fail too */
    ATTEMPT_INTERRUPTED, /* by `signal`; finished work is saved */
};

enum { SCALING_POINT_LIMIT = 512 };

struct scaling_point {
    double t; /* seconds since `started` */
    size_t active;
};

struct run_status {
    enum run_state state;
    double created, started, updated, ended; /* Unix times; 0 for not yet */

    /* The launcher's. An engine keeps them as it finds them. */
    char host[256]; /* where the launcher runs */
    long pid;
    unsigned requeues;
    char cause[128]; /* such as "time limit" or "out of memory"; or empty */

    /* The engine's. */
    unsigned attempts; /* how many times an engine has started */
    enum attempt_end attempt;
    int signal;
    struct error error; /* of kind ERROR_NONE if there is none; the exit code follows from it */
    char phase[256];
    struct {
        size_t allocated, slots, active, peak_active, lost;
    } workers;
    /* Of the latest attempt, over the phases begun so far. `done` includes `reused`. */
    struct {
        uint64_t total, done, failed, reused;
    } tasks;
    uint64_t tasks_saved; /* results journalled by all attempts: it grows if there is progress */
    struct scaling_point scaling[SCALING_POINT_LIMIT];
    size_t scaling_count;
    /* Hosts that the rest of the job will not use, with commas between, by their Slurm node
     * names. It only grows during an attempt, and never holds the master's host. */
    char spare_hosts[8192];
};

int run_status_load(const struct run *run, struct run_status *status, struct error *err) MUST_CHECK;
/* Sets `updated`, and replaces the file atomically. */
int run_status_save(const struct run *run, struct run_status *status, struct error *err) MUST_CHECK;
/* What the file holds and `status --json` prints. Returns a new reference. */
struct json_t *run_status_json(const struct run *run, const struct run_status *status);

/* Records the final state, with its event. `failure` and `cause` may be NULL, which keeps what
 * the status holds. */
int run_status_end(struct run *run, enum run_state state, const struct error *failure,
                   const char *cause, struct error *err) MUST_CHECK;

/* Adds a point to `scaling`. A full list is thinned to half, keeping its first point and peaks. */
void run_status_scale(struct run_status *status, double t, size_t active);

const char *run_state_name(enum run_state state);
