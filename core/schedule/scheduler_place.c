#include "core/schedule/scheduler_state.h"

/* A task straggles once it has taken this long, and this many times what its weight predicts. */
#define STRAGGLER_SECONDS 5.0
#define STRAGGLER_FACTOR 3.0

/* A worker with a free slot, which may be a parked one. */
static size_t vacancy_find(const struct scheduler *scheduler, size_t avoided_host)
{
    size_t worker = worker_find(scheduler, SET_VACANT, avoided_host);
    if (worker == NOWHERE && scheduler->counts.active < scheduler->scaling.max)
        worker = worker_find(scheduler, SET_PARKED, avoided_host);
    return worker;
}

static void assign(struct scheduler *scheduler, size_t w, size_t index, double now)
{
    struct worker_state *worker = &scheduler->workers[w];
    struct task_id task = {scheduler->phase, index};
    worker->copies = memory_grow(worker->copies, &worker->copy_capacity, worker->copy_count + 1,
                                 sizeof *worker->copies);
    worker->copies[worker->copy_count++] = (struct copy){.task = task, .since = now};
    scheduler->has_queued |= worker->copy_count > worker->shape.slots;
    worker_set_mode(scheduler, w, WORKER_ACTIVE);

    bool is_first = scheduler->tasks[index].copies++ == 0;
    scheduler->counts.open += is_first;
    scheduler->frontier = MAX(scheduler->frontier, index + 1);
    decision_add(scheduler, is_first ? DECISION_ASSIGN : DECISION_COPY, w, task);
}

static bool may_open_another(const struct scheduler *scheduler)
{
    size_t most = scheduler->rules.max_running;
    return !scheduler->is_isolating && !scheduler->suspects.count &&
           (!most || scheduler->counts.open < most);
}

static void place_suspect(struct scheduler *scheduler, double now)
{
    struct task_list *list = &scheduler->suspects;
    if (!list->count || scheduler->counts.open)
        return;
    size_t index = list->items[list->count - 1].index;
    size_t worker = vacancy_find(scheduler, NOWHERE);
    if (scheduler->tasks[index].strikes >= STRIKES_TO_BLAME) {
        decision_add(scheduler, DECISION_BLAME, NOWHERE, (struct task_id){scheduler->phase, index});
        scheduler_cut(scheduler, 0);
    } else if (worker != NOWHERE) {
        list->count--;
        scheduler->is_isolating = true;
        assign(scheduler, worker, index, now);
    }
}

static void place_again(struct scheduler *scheduler, double now)
{
    struct task_list *list = &scheduler->again;
    for (size_t i = list->count; i-- > 0 && may_open_another(scheduler);) {
        struct waiting_task task = list->items[i];
        size_t worker = vacancy_find(scheduler, NOWHERE);
        if (worker == NOWHERE)
            return;
        size_t elsewhere = vacancy_find(scheduler, task.avoided_host);
        if (elsewhere == NOWHERE && scheduler->counts.open)
            continue;
        list->items[i] = list->items[--list->count];
        assign(scheduler, elsewhere == NOWHERE ? worker : elsewhere, task.index, now);
    }
}

/* Queues hide the trip to the master. Near the end they would only keep tasks from free slots. */
static bool may_queue(const struct scheduler *scheduler)
{
    return !scheduler->again.count && fresh_count(scheduler) > scheduler->counts.slots;
}

static void place_fresh(struct scheduler *scheduler, double now)
{
    for (; fresh_count(scheduler) && may_open_another(scheduler); scheduler->next++) {
        const struct task_state *task = &scheduler->tasks[scheduler->next];
        if (task->is_done)
            continue;
        if (task->strikes >= STRIKES_TO_ISOLATE) {
            task_defer(scheduler, scheduler->next, NOWHERE);
            continue;
        }
        size_t worker = vacancy_find(scheduler, NOWHERE);
        if (worker == NOWHERE && may_queue(scheduler))
            worker = worker_find(scheduler, SET_ROOMY, NOWHERE);
        if (worker == NOWHERE)
            return;
        assign(scheduler, worker, scheduler->next, now);
    }
}

void queues_recall(struct scheduler *scheduler)
{
    for (size_t w = 0; scheduler->has_queued && w < scheduler->worker_count; w++) {
        struct worker_state *worker = &scheduler->workers[w];
        for (size_t i = worker->shape.slots; i < worker->copy_count; i++) {
            struct copy *copy = &worker->copies[i];
            if (!copy->is_recalled && !copy->is_cancelled)
                decision_add(scheduler, DECISION_RECALL, w, copy->task);
            copy->is_recalled = true;
        }
    }
    scheduler->has_queued = false;
}

static bool is_straggler(const struct scheduler *scheduler, const struct copy *copy, double now)
{
    size_t index = copy->task.index;
    if (copy->is_cancelled || now - copy->since < STRAGGLER_SECONDS || index >= scheduler->limit ||
        scheduler->tasks[index].copies > 1)
        return false;
    double usual = task_weight(scheduler, index) * scheduler->done_seconds / scheduler->done_weight;
    return now - copy->since > STRAGGLER_FACTOR * usual;
}

/* Only on another host: on the same one a copy would be as slow, and would compete. */
static void copy_stragglers(struct scheduler *scheduler, double now)
{
    const struct phase_rules *rules = &scheduler->rules;
    if (rules->has_side_effects || rules->max_running || scheduler->is_isolating ||
        scheduler->done_weight <= 0)
        return;
    for (size_t w = 0; w < scheduler->worker_count; w++) {
        const struct worker_state *worker = &scheduler->workers[w];
        for (size_t i = 0; i < worker->copy_count; i++) {
            if (!is_straggler(scheduler, &worker->copies[i], now))
                continue;
            size_t other = vacancy_find(scheduler, worker->shape.host);
            if (other != NOWHERE)
                assign(scheduler, other, worker->copies[i].task.index, now);
        }
    }
}

void scheduler_decide(struct scheduler *scheduler, double now)
{
    if (!scheduler->counts.open)
        scheduler->is_isolating = false;
    place_again(scheduler, now);
    place_fresh(scheduler, now);
    place_suspect(scheduler, now);

    bool has_spare_slot =
        !tasks_are_waiting(scheduler) && vacancy_find(scheduler, NOWHERE) != NOWHERE;
    if (has_spare_slot)
        queues_recall(scheduler);
    if (now < scheduler->next_review)
        return;
    scheduler->next_review = now + SCHEDULER_TICK;
    if (has_spare_slot)
        copy_stragglers(scheduler, now);
    scaling_review(scheduler, now);
}
