/* Shared by the scheduler's three files: events (scheduler.c), placing tasks (scheduler_place.c)
 * and scaling (scheduler_scale.c). */
#pragma once

#include "core/base/memory.h"
#include "core/schedule/scheduler.h"

#define NOWHERE SIZE_MAX

struct task_state {
    bool is_done;
    uint8_t copies, strikes, falters;
};

/* A task in a worker's hands. */
struct copy {
    struct task_id task;
    double since; /* when it was sent, or moved up into a slot */
    bool is_recalled, is_cancelled;
};

enum worker_mode { WORKER_ACTIVE, WORKER_PARKED, WORKER_GONE };

struct worker_state {
    struct worker_shape shape;
    enum worker_mode mode;
    double idle_since;
    struct copy *copies; /* the first shape.slots run, and the rest wait in the worker's queue */
    size_t copy_count, copy_capacity;
};

/* Sets of workers, as bitmaps. The lowest member is always taken, which packs work onto the
 * first hosts and so lets the last ones be given back. */
enum worker_set {
    SET_VACANT, /* active, with a free slot */
    SET_ROOMY,  /* active, with room in its queue */
    SET_PARKED,
    SET_COUNT,
};

struct waiting_task {
    size_t index;
    size_t avoided_host; /* where it faltered, or NOWHERE */
};

struct task_list {
    struct waiting_task *items;
    size_t count, capacity;
};

struct scheduler {
    struct worker_state *workers;
    size_t worker_count;
    uint64_t *sets[SET_COUNT];
    struct scaling scaling;
    struct scheduler_counts counts;
    double next_review;

    struct decision *decisions;
    size_t decision_count, decision_capacity, decisions_taken;

    struct phase_rules rules;
    uint32_t phase;
    double phase_start;
    struct task_state *tasks;
    struct task_list again, suspects;
    size_t next;                      /* the first task that this attempt has not looked at */
    size_t frontier;                  /* past the last task that any attempt has started */
    size_t limit;                     /* tasks from here on are not started */
    bool is_draining;                 /* nor are those from the frontier on */
    bool is_isolating;                /* the one open task is a suspect */
    bool has_queued;                  /* some task may wait in a worker's queue, not yet recalled */
    double recent_seconds;            /* a moving average of task time; 0 before the first */
    double done_seconds, done_weight; /* sums over finished tasks */
};

void worker_set_mode(struct scheduler *scheduler, size_t worker, enum worker_mode mode);
/* Brings the worker's place in the sets up to date. */
void worker_reindex(struct scheduler *scheduler, size_t worker);
/* The first member that is not on `avoided_host`, or NOWHERE. */
size_t worker_find(const struct scheduler *scheduler, enum worker_set set, size_t avoided_host);

void decision_add(struct scheduler *scheduler, enum decision_kind kind, size_t worker,
                  struct task_id task);
/* Puts a task that no worker holds on the list where it belongs. */
void task_defer(struct scheduler *scheduler, size_t index, size_t avoided_host);
double task_weight(const struct scheduler *scheduler, size_t index);
/* How many tasks from `next` on may be started. */
size_t fresh_count(const struct scheduler *scheduler);
bool tasks_are_waiting(const struct scheduler *scheduler);

void queues_recall(struct scheduler *scheduler);
void scaling_review(struct scheduler *scheduler, double now);
