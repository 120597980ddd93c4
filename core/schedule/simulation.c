#include "core/schedule/simulation.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"

enum event_kind {
    EVENT_RUN, /* an order reaches a worker */
    EVENT_RECALL,
    EVENT_FINISH, /* a task ends on a worker */
    EVENT_DONE,   /* a report reaches the master */
    EVENT_STOPPED,
    EVENT_LOSS, /* the master gives up on a worker */
};

struct event {
    double time;
    uint64_t serial; /* keeps messages in order */
    enum event_kind kind;
    size_t worker;
    struct task_id task;
    double seconds;
};

/* As the real one, except that a task runs to its end once it has started. */
struct model_worker {
    size_t free_slots;
    bool is_dead;
    struct task_id *queue;
    size_t queued, capacity;
};

struct simulation {
    struct simulated_cluster cluster;
    struct scheduler *scheduler;
    struct model_worker *workers;
    size_t slots;
    const struct simulated_phase *phase;
    uint32_t phase_number;

    struct event *heap;
    size_t event_count, event_capacity;
    uint64_t serial;
    struct simulation_totals totals; /* its `seconds` is the master's clock */
};

static bool is_before(const struct event *a, const struct event *b)
{
    return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void event_push(struct simulation *simulation, struct event event)
{
    struct event *heap = simulation->heap = memory_grow(
        simulation->heap, &simulation->event_capacity, simulation->event_count + 1, sizeof event);
    event.serial = simulation->serial++;
    size_t at = simulation->event_count++;
    for (; at && is_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct event event_pop(struct simulation *simulation)
{
    struct event *heap = simulation->heap;
    size_t count = --simulation->event_count;
    struct event first = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void message_send(struct simulation *simulation, enum event_kind kind, struct event about)
{
    about.kind = kind;
    about.time += simulation->cluster.latency_seconds;
    event_push(simulation, about);
}

static struct task_id queue_take(struct model_worker *worker, size_t at)
{
    struct task_id task = worker->queue[at];
    memmove(worker->queue + at, worker->queue + at + 1, (--worker->queued - at) * sizeof task);
    return task;
}

static void queue_recall(struct simulation *simulation, const struct event *event)
{
    struct model_worker *worker = &simulation->workers[event->worker];
    for (size_t i = 0; i < worker->queued; i++) {
        if (worker->queue[i].index != event->task.index ||
            worker->queue[i].phase != event->task.phase)
            continue;
        queue_take(worker, i);
        message_send(simulation, EVENT_STOPPED, *event);
        return;
    }
}

static void slots_fill(struct simulation *simulation, size_t w, double now)
{
    struct model_worker *worker = &simulation->workers[w];
    const struct simulated_phase *phase = simulation->phase;
    for (; worker->free_slots && worker->queued; worker->free_slots--) {
        struct task_id task = queue_take(worker, 0);
        bool is_current = task.phase == simulation->phase_number;
        double seconds = is_current ? phase->cost(phase->rules.arg, task.index, w) : 0;
        event_push(simulation, (struct event){now + seconds, 0, EVENT_FINISH, w, task, seconds});
    }
}

static void worker_handle(struct simulation *simulation, const struct event *event)
{
    struct model_worker *worker = &simulation->workers[event->worker];
    if (worker->is_dead)
        return;
    if (event->kind == EVENT_RUN) {
        worker->queue =
            memory_grow(worker->queue, &worker->capacity, worker->queued + 1, sizeof event->task);
        worker->queue[worker->queued++] = event->task;
    } else if (event->kind == EVENT_RECALL) {
        queue_recall(simulation, event);
    } else {
        worker->free_slots++;
        message_send(simulation, EVENT_DONE, *event);
    }
    slots_fill(simulation, event->worker, event->time);
}

static void master_decide(struct simulation *simulation)
{
    struct simulation_totals *totals = &simulation->totals;
    scheduler_decide(simulation->scheduler, totals->seconds);
    for (struct decision decision; scheduler_take(simulation->scheduler, &decision);) {
        struct event order = {totals->seconds, .worker = decision.worker, .task = decision.task};
        if (decision.kind == DECISION_ASSIGN || decision.kind == DECISION_COPY)
            message_send(simulation, EVENT_RUN, order);
        else if (decision.kind == DECISION_RECALL || decision.kind == DECISION_CANCEL)
            message_send(simulation, EVENT_RECALL, order);
        if (simulation->phase->observe)
            simulation->phase->observe(simulation->phase->rules.arg, &decision);
    }
    totals->peak_active = MAX(totals->peak_active, scheduler_counts(simulation->scheduler)->active);
}

/* Plays the workers' events until one reaches the master, or a tick has passed. */
static bool master_receive(struct simulation *simulation, struct event *event)
{
    double *now = &simulation->totals.seconds;
    double until = simulation->cluster.skips_ticks ? INFINITY : *now + SCHEDULER_TICK;
    while (simulation->event_count && simulation->heap[0].time <= until) {
        *event = event_pop(simulation);
        if (event->kind >= EVENT_DONE) {
            *now = MAX(*now, event->time) + simulation->cluster.master_seconds;
            return true;
        }
        worker_handle(simulation, event);
    }
    *now += SCHEDULER_TICK;
    return false;
}

bool simulation_next(struct simulation *simulation, struct simulated_report *report)
{
    for (struct event event;;) {
        master_decide(simulation);
        if (scheduler_is_settled(simulation->scheduler) || !simulation->event_count)
            return false;
        if (!master_receive(simulation, &event))
            continue;
        if (event.kind == EVENT_LOSS) {
            scheduler_lose(simulation->scheduler, event.worker, NULL, NULL);
            continue;
        }
        *report = (struct simulated_report){event.worker, event.task,
                                            event.kind == EVENT_DONE ? TASK_DONE : TASK_STOPPED,
                                            event.seconds, simulation->totals.seconds};
        return true;
    }
}

void simulation_kill(struct simulation *simulation, size_t worker, double silence)
{
    simulation->workers[worker].is_dead = true;
    event_push(simulation, (struct event){simulation->totals.seconds + silence, .kind = EVENT_LOSS,
                                          .worker = worker});
}

void simulation_begin(struct simulation *simulation, const struct simulated_phase *phase)
{
    simulation->phase = phase;
    simulation->phase_number =
        scheduler_begin(simulation->scheduler, &phase->rules, simulation->totals.seconds);
}

void simulation_run(struct simulation *simulation, const struct simulated_phase *phase)
{
    simulation_begin(simulation, phase);
    for (struct simulated_report report; simulation_next(simulation, &report);)
        if (scheduler_report(simulation->scheduler, report.worker, report.task, report.outcome,
                             report.seconds, report.now) == VERDICT_COMMIT)
            simulation->totals.useful_seconds += report.seconds;
}

void simulation_wait(struct simulation *simulation, double seconds)
{
    simulation->totals.seconds += seconds;
}

struct simulation_totals simulation_totals(const struct simulation *simulation)
{
    struct simulation_totals totals = simulation->totals;
    if (totals.seconds > 0)
        totals.utilisation = totals.useful_seconds / totals.seconds / (double)simulation->slots;
    return totals;
}

struct scheduler *simulation_scheduler(const struct simulation *simulation)
{
    return simulation->scheduler;
}

struct simulation *simulation_create(const struct simulated_cluster *cluster)
{
    struct simulation *simulation = memory_new(1, sizeof *simulation);
    simulation->cluster = *cluster;
    simulation->scheduler =
        scheduler_create(cluster->workers, cluster->worker_count, cluster->scaling, 0);
    simulation->slots = scheduler_counts(simulation->scheduler)->slots;
    simulation->workers = memory_new(cluster->worker_count, sizeof *simulation->workers);
    for (size_t w = 0; w < cluster->worker_count; w++)
        simulation->workers[w].free_slots = cluster->workers[w].slots;
    return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
    if (!simulation)
        return;
    for (size_t w = 0; w < simulation->cluster.worker_count; w++)
        free(simulation->workers[w].queue);
    scheduler_destroy(simulation->scheduler);
    free(simulation->workers);
    free(simulation->heap);
    free(simulation);
}
