#include <string.h>

#include "core/schedule/scheduler_state.h"

struct scheduler *scheduler_create(const struct worker_shape *workers, size_t count,
                                   struct scaling scaling, double now)
{
    struct scheduler *scheduler = memory_new(1, sizeof *scheduler);
    if (!scaling.max)
        scaling = (struct scaling){count, count, count};
    scaling.min = MIN(MAX(scaling.min, 1), scaling.max);
    scaling.initial = MIN(MAX(scaling.initial, scaling.min), scaling.max);
    scheduler->scaling = scaling;
    scheduler->workers = memory_new(count, sizeof *scheduler->workers);
    scheduler->worker_count = scheduler->counts.usable = count;
    for (size_t set = 0; set < SET_COUNT; set++)
        scheduler->sets[set] = memory_new(count / 64 + 1, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        scheduler->workers[i] =
            (struct worker_state){.shape = workers[i], .mode = WORKER_PARKED, .idle_since = now};
        scheduler->counts.slots += workers[i].slots;
        worker_set_mode(scheduler, i, i < scaling.initial ? WORKER_ACTIVE : WORKER_PARKED);
    }
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    for (size_t i = 0; i < scheduler->worker_count; i++)
        free(scheduler->workers[i].copies);
    for (size_t set = 0; set < SET_COUNT; set++)
        free(scheduler->sets[set]);
    free(scheduler->workers);
    free(scheduler->decisions);
    free(scheduler->tasks);
    free(scheduler->again.items);
    free(scheduler->suspects.items);
    free(scheduler);
}

uint32_t scheduler_begin(struct scheduler *scheduler, const struct phase_rules *rules, double now)
{
    free(scheduler->tasks);
    scheduler->tasks = memory_new(rules->task_count, sizeof *scheduler->tasks);
    scheduler->rules = *rules;
    scheduler->phase_start = now;
    scheduler->limit = rules->task_count;
    scheduler->next = scheduler->frontier = 0;
    scheduler->again.count = scheduler->suspects.count = 0;
    scheduler->is_draining = false;
    scheduler->counts.done = scheduler->counts.open = 0;
    scheduler->recent_seconds = scheduler->done_seconds = scheduler->done_weight = 0;
    return ++scheduler->phase;
}

bool scheduler_restore(struct scheduler *scheduler, size_t index)
{
    if (scheduler->tasks[index].is_done)
        return false;
    scheduler->tasks[index].is_done = true;
    scheduler->counts.done++;
    scheduler->frontier = MAX(scheduler->frontier, index + 1);
    return true;
}

void scheduler_set_strikes(struct scheduler *scheduler, size_t index, unsigned strikes)
{
    scheduler->tasks[index].strikes = (uint8_t)MIN(strikes, STRIKES_TO_BLAME);
}

unsigned scheduler_strikes(const struct scheduler *scheduler, size_t index)
{
    return scheduler->tasks[index].strikes;
}

void decision_add(struct scheduler *scheduler, enum decision_kind kind, size_t worker,
                  struct task_id task)
{
    scheduler->decisions = memory_grow(scheduler->decisions, &scheduler->decision_capacity,
                                       scheduler->decision_count + 1, sizeof(struct decision));
    scheduler->decisions[scheduler->decision_count++] = (struct decision){kind, worker, task};
}

bool scheduler_take(struct scheduler *scheduler, struct decision *decision)
{
    if (scheduler->decisions_taken == scheduler->decision_count) {
        scheduler->decisions_taken = scheduler->decision_count = 0;
        return false;
    }
    *decision = scheduler->decisions[scheduler->decisions_taken++];
    return true;
}

void task_defer(struct scheduler *scheduler, size_t index, size_t avoided_host)
{
    if (index >= scheduler->limit)
        return;
    bool is_suspect = scheduler->tasks[index].strikes >= STRIKES_TO_ISOLATE;
    struct task_list *list = is_suspect ? &scheduler->suspects : &scheduler->again;
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct waiting_task){index, avoided_host};
}

double task_weight(const struct scheduler *scheduler, size_t index)
{
    const struct phase_rules *rules = &scheduler->rules;
    return 1 + (rules->weight ? (double)rules->weight(rules->arg, index) : 0);
}

static void cancel_range(struct scheduler *scheduler, size_t first, size_t end)
{
    for (size_t w = 0; w < scheduler->worker_count; w++) {
        struct worker_state *worker = &scheduler->workers[w];
        for (size_t i = 0; i < worker->copy_count; i++) {
            struct copy *copy = &worker->copies[i];
            if (copy->is_cancelled || copy->task.index < first || copy->task.index >= end)
                continue;
            copy->is_cancelled = true;
            worker_reindex(scheduler, w);
            decision_add(scheduler, DECISION_CANCEL, w, copy->task);
        }
    }
}

static bool copy_remove(struct scheduler *scheduler, size_t w, struct task_id task, double now,
                        struct copy *removed)
{
    struct worker_state *worker = &scheduler->workers[w];
    struct copy *copies = worker->copies;
    size_t at = 0;
    while (at < worker->copy_count &&
           (copies[at].task.index != task.index || copies[at].task.phase != task.phase))
        at++;
    if (at == worker->copy_count)
        return false;
    *removed = copies[at];
    memmove(copies + at, copies + at + 1, (--worker->copy_count - at) * sizeof *copies);
    if (at < worker->shape.slots && worker->copy_count >= worker->shape.slots)
        copies[worker->shape.slots - 1].since = now;
    worker->idle_since = now;
    worker_reindex(scheduler, w);
    return true;
}

static bool task_is_open(const struct scheduler *scheduler, struct task_id task)
{
    return task.phase == scheduler->phase && !scheduler->tasks[task.index].is_done;
}

static void task_complete(struct scheduler *scheduler, size_t index, double seconds)
{
    struct task_state *task = &scheduler->tasks[index];
    task->is_done = true;
    scheduler->counts.done++;
    scheduler->counts.open--;
    scheduler->done_seconds += seconds;
    scheduler->done_weight += task_weight(scheduler, index);
    double recent = scheduler->recent_seconds;
    scheduler->recent_seconds = recent > 0 ? recent + (seconds - recent) / 8 : seconds;
    if (task->copies > 1)
        cancel_range(scheduler, index, index + 1);
}

/* A copy ended without a result. */
static void task_release(struct scheduler *scheduler, size_t index, size_t avoided_host)
{
    if (--scheduler->tasks[index].copies)
        return;
    scheduler->counts.open--;
    task_defer(scheduler, index, avoided_host);
}

enum verdict scheduler_report(struct scheduler *scheduler, size_t worker, struct task_id task,
                              enum task_outcome outcome, double seconds, double now)
{
    struct copy copy;
    if (!copy_remove(scheduler, worker, task, now, &copy) || !task_is_open(scheduler, task))
        return VERDICT_IGNORE;
    if (outcome == TASK_DONE) {
        task_complete(scheduler, task.index, seconds);
        return VERDICT_COMMIT;
    }
    if (outcome == TASK_STOPPED || copy.is_cancelled) {
        task_release(scheduler, task.index, NOWHERE);
        return VERDICT_IGNORE;
    }
    /* The fault may be the host's, such as a missing mount. */
    const struct worker_state *workers = scheduler->workers;
    bool has_choice = workers[0].shape.host != workers[scheduler->worker_count - 1].shape.host;
    task_release(scheduler, task.index, has_choice ? workers[worker].shape.host : NOWHERE);
    bool may_retry =
        outcome == TASK_FALTERED && scheduler->tasks[task.index].falters++ < TASK_RETRIES;
    return may_retry ? VERDICT_RETRY : VERDICT_FAIL;
}

void scheduler_lose(struct scheduler *scheduler, size_t w,
                    void (*lost)(void *arg, size_t worker, size_t index), void *arg)
{
    struct worker_state *worker = &scheduler->workers[w];
    for (size_t i = 0; i < worker->copy_count; i++) {
        struct task_id task = worker->copies[i].task;
        if (!task_is_open(scheduler, task))
            continue;
        scheduler_set_strikes(scheduler, task.index, scheduler->tasks[task.index].strikes + 1U);
        task_release(scheduler, task.index, NOWHERE);
        if (lost)
            lost(arg, w, task.index);
    }
    worker->copy_count = 0;
    worker_set_mode(scheduler, w, WORKER_GONE);
}

static void list_trim(struct task_list *list, size_t limit)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].index < limit)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void limit_lower(struct scheduler *scheduler, size_t limit)
{
    scheduler->limit = MIN(scheduler->limit, limit);
    list_trim(&scheduler->again, limit);
    list_trim(&scheduler->suspects, limit);
}

void scheduler_drain(struct scheduler *scheduler)
{
    scheduler->is_draining = true;
}

void scheduler_hold(struct scheduler *scheduler)
{
    limit_lower(scheduler, 0);
    queues_recall(scheduler);
}

void scheduler_cut(struct scheduler *scheduler, size_t index)
{
    limit_lower(scheduler, index);
    cancel_range(scheduler, index, SIZE_MAX);
}

size_t fresh_count(const struct scheduler *scheduler)
{
    size_t end = MIN(scheduler->limit, scheduler->is_draining ? scheduler->frontier : SIZE_MAX);
    return end - MIN(scheduler->next, end);
}

bool tasks_are_waiting(const struct scheduler *scheduler)
{
    return fresh_count(scheduler) || scheduler->again.count || scheduler->suspects.count;
}

bool scheduler_is_settled(const struct scheduler *scheduler)
{
    return !scheduler->counts.open && !tasks_are_waiting(scheduler);
}

bool scheduler_can_use(const struct scheduler *scheduler, size_t worker)
{
    return scheduler->workers[worker].mode != WORKER_GONE;
}

const struct scheduler_counts *scheduler_counts(const struct scheduler *scheduler)
{
    return &scheduler->counts;
}
