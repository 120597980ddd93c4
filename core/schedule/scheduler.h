/* Decides which task runs where, and which workers are awake. A pure state machine: events and
 * the time go in, decisions come out, and it does no I/O, so a simulation can drive it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/schedule/outcome.h"
#include "core/schedule/scaling.h"

/* A task earns a strike each time that its worker dies while holding it. That is usually chance,
 * so only repeated strikes make it run with nothing beside it, and only deaths there convict it. */
enum { STRIKES_TO_ISOLATE = 2, STRIKES_TO_BLAME = 4 };

/* How often a task that faltered is run again. */
enum { TASK_RETRIES = 2 };

/* Workers are listed by host. Hosts are numbered from 0, which is the master's. */
struct worker_shape {
    size_t slots; /* tasks that it runs at once */
    size_t host;
};

struct phase_rules {
    size_t task_count;
    size_t max_running;    /* 0: no limit */
    bool has_side_effects; /* no copies of stragglers */
    bool releases_hosts;   /* hosts that fall idle are retired */
    void *arg;
    uint64_t (*weight)(void *arg, size_t index); /* optional */
};

/* Phases are numbered from 1, since a losing copy of a task may outlive its phase. */
struct task_id {
    uint32_t phase;
    size_t index;
};

enum decision_kind {
    DECISION_ASSIGN, /* send `task` to `worker`, which queues it if its slots are full */
    DECISION_COPY,   /* the same, for a straggler that also runs elsewhere */
    DECISION_RECALL, /* `worker` is to hand `task` back unless it has started */
    DECISION_CANCEL, /* `worker` is to hand `task` back or stop it */
    DECISION_PARK,   /* `worker` is to free its memory; its next task wakes it */
    DECISION_RETIRE, /* the host of `worker` will not be used again */
    DECISION_BLAME,  /* `task` keeps killing its worker, and is not run again */
};

struct decision {
    enum decision_kind kind;
    size_t worker;
    struct task_id task;
};

enum verdict {
    VERDICT_IGNORE,
    VERDICT_COMMIT, /* given at most once for a task */
    VERDICT_RETRY,
    VERDICT_FAIL, /* the phase cannot succeed: call scheduler_cut */
};

struct scheduler_counts {
    size_t active; /* workers */
    size_t usable; /* workers neither lost nor retired */
    size_t slots;  /* of usable workers */
    size_t done;   /* tasks of this phase, restored ones included */
    size_t open;   /* tasks of this phase that are with workers, and not done */
};

struct scheduler;

struct scheduler *scheduler_create(const struct worker_shape *workers, size_t count,
                                   struct scaling scaling, double now);
void scheduler_destroy(struct scheduler *scheduler);

/* Starts the next phase, and returns its number. The one before must be settled. */
uint32_t scheduler_begin(struct scheduler *scheduler, const struct phase_rules *rules, double now);
/* Before the phase's first decision: what earlier attempts learnt. Restoring returns false for a
 * task that is done already. */
bool scheduler_restore(struct scheduler *scheduler, size_t index);
void scheduler_set_strikes(struct scheduler *scheduler, size_t index, unsigned strikes);

/* A worker has finished with a task. Repeated and late reports are harmless. */
enum verdict scheduler_report(struct scheduler *scheduler, size_t worker, struct task_id task,
                              enum task_outcome outcome, double seconds, double now);
/* Takes back a worker's tasks, calling `lost`, if given, with each. */
void scheduler_lose(struct scheduler *scheduler, size_t worker,
                    void (*lost)(void *arg, size_t worker, size_t index), void *arg);

/* Three ways to end a phase early. Draining finishes every task up to the last that has started.
 * Holding starts nothing more, and lets running tasks finish. Cutting gives up the tasks from
 * `index` on, running or not. */
void scheduler_drain(struct scheduler *scheduler);
void scheduler_hold(struct scheduler *scheduler);
void scheduler_cut(struct scheduler *scheduler, size_t index);
/* The job is over: parks all workers above the minimum. */
void scheduler_finish(struct scheduler *scheduler, double now);

/* Call after events, and at least every SCHEDULER_TICK seconds; then take the decisions. */
#define SCHEDULER_TICK 0.1
void scheduler_decide(struct scheduler *scheduler, double now);
bool scheduler_take(struct scheduler *scheduler, struct decision *decision);

/* Whether the phase has nothing left to start or to wait for. */
bool scheduler_is_settled(const struct scheduler *scheduler);
unsigned scheduler_strikes(const struct scheduler *scheduler, size_t index);
/* False once a worker is lost or retired. */
bool scheduler_can_use(const struct scheduler *scheduler, size_t worker);
const struct scheduler_counts *scheduler_counts(const struct scheduler *scheduler);
