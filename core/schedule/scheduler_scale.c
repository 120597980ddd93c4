/* Growing needs no rule: a task that finds no free slot wakes a parked worker at once. */
#include "core/schedule/scheduler_state.h"

/* Idle time before a worker parks, and before a host of such workers is retired. */
#define PARK_SECONDS 1.0
#define RETIRE_SECONDS 3.0

/* A slot's queue holds one task, or as many short ones as fill this time. */
#define QUEUE_SECONDS 0.004
#define QUEUE_LIMIT 64

static size_t queue_depth(const struct scheduler *scheduler)
{
    double seconds = scheduler->recent_seconds;
    return seconds > 0 ? (size_t)MIN(MAX(QUEUE_SECONDS / seconds, 1), QUEUE_LIMIT) : 1;
}

static void set_put(uint64_t *set, size_t worker, bool is_member)
{
    uint64_t bit = UINT64_C(1) << worker % 64;
    set[worker / 64] = is_member ? set[worker / 64] | bit : set[worker / 64] & ~bit;
}

void worker_reindex(struct scheduler *scheduler, size_t w)
{
    const struct worker_state *worker = &scheduler->workers[w];
    size_t slots = worker->mode == WORKER_ACTIVE ? worker->shape.slots : 0;
    /* A cancelled task may be one that never ends. */
    bool is_stuck = worker->copy_count && worker->copies[0].is_cancelled;
    set_put(scheduler->sets[SET_VACANT], w, worker->copy_count < slots);
    set_put(scheduler->sets[SET_ROOMY], w,
            !is_stuck && worker->copy_count < slots * (1 + queue_depth(scheduler)));
    set_put(scheduler->sets[SET_PARKED], w, worker->mode == WORKER_PARKED);
}

void worker_set_mode(struct scheduler *scheduler, size_t w, enum worker_mode mode)
{
    struct worker_state *worker = &scheduler->workers[w];
    scheduler->counts.active += mode == WORKER_ACTIVE;
    scheduler->counts.active -= worker->mode == WORKER_ACTIVE;
    if (mode == WORKER_GONE && worker->mode != WORKER_GONE) {
        scheduler->counts.usable--;
        scheduler->counts.slots -= worker->shape.slots;
    }
    worker->mode = mode;
    worker_reindex(scheduler, w);
}

size_t worker_find(const struct scheduler *scheduler, enum worker_set set, size_t avoided_host)
{
    for (size_t word = 0; word <= scheduler->worker_count / 64; word++) {
        for (uint64_t bits = scheduler->sets[set][word]; bits; bits &= bits - 1) {
            size_t worker = word * 64 + (size_t)__builtin_ctzll(bits);
            if (scheduler->workers[worker].shape.host != avoided_host)
                return worker;
        }
    }
    return NOWHERE;
}

/* The minimum is always the first usable workers, so that it pins as few hosts as can be. */
static void park_idle(struct scheduler *scheduler, double idle_before)
{
    for (size_t w = 0, usable = 0; w < scheduler->worker_count; w++) {
        const struct worker_state *worker = &scheduler->workers[w];
        if (worker->mode == WORKER_GONE)
            continue;
        if (usable++ < scheduler->scaling.min) {
            if (scheduler->counts.active < scheduler->scaling.max)
                worker_set_mode(scheduler, w, WORKER_ACTIVE);
        } else if (worker->mode == WORKER_ACTIVE && !worker->copy_count &&
                   worker->idle_since <= idle_before) {
            worker_set_mode(scheduler, w, WORKER_PARKED);
            decision_add(scheduler, DECISION_PARK, w, (struct task_id){0});
        }
    }
}

/* Considers the host whose workers start at `first`, and returns where the next one's do. */
static size_t retire_if_idle(struct scheduler *scheduler, size_t first, double idle_before)
{
    const struct worker_state *workers = scheduler->workers;
    size_t host = workers[first].shape.host;
    size_t end = first;
    size_t parked = 0;
    bool is_needed = host == 0;
    for (; end < scheduler->worker_count && workers[end].shape.host == host; end++) {
        parked += workers[end].mode == WORKER_PARKED;
        is_needed |= workers[end].mode == WORKER_ACTIVE || workers[end].idle_since > idle_before;
    }
    if (is_needed || !parked || scheduler->counts.usable - parked < scheduler->scaling.min)
        return end;
    for (size_t w = first; w < end; w++)
        worker_set_mode(scheduler, w, WORKER_GONE);
    decision_add(scheduler, DECISION_RETIRE, first, (struct task_id){0});
    return end;
}

void scaling_review(struct scheduler *scheduler, double now)
{
    park_idle(scheduler, now - PARK_SECONDS);
    double idle_before = now - RETIRE_SECONDS;
    bool is_in_tail = scheduler->counts.open && !tasks_are_waiting(scheduler) &&
                      scheduler->limit == scheduler->rules.task_count && !scheduler->is_draining;
    if (!scheduler->rules.releases_hosts || !is_in_tail || scheduler->phase_start > idle_before)
        return;
    for (size_t first = 0; first < scheduler->worker_count;)
        first = retire_if_idle(scheduler, first, idle_before);
}

void scheduler_finish(struct scheduler *scheduler, double now)
{
    park_idle(scheduler, now);
}
