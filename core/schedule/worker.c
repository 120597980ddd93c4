#include "core/schedule/worker.h"

#include <errno.h>
#include <malloc.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/schedule/resources.h"

/* Only tiny tasks are queued deeper than this. Waking the master for each would cost more than
 * they do, so their reports gather until the queue runs low. */
enum { LOW_TASKS_PER_SLOT = 6 };

/* A phase, shared by the worker and by the slots that have a state open for it. */
struct context {
    const struct task_kind *kind; /* NULL if the job does not list it */
    size_t users, size;
    char data[];
};

struct queued_task {
    TAILQ_ENTRY(queued_task) link;
    struct task_id id;
    size_t size;
    char data[];
};

struct slot {
    struct worker *worker;
    pthread_t thread;
    const struct queued_task *task; /* the one that it runs, or NULL; under the worker's lock */
    atomic_bool stop;

    struct task_env env;
    struct child_usage children;
    uint64_t peak_memory;
    double peak_stale_at;
    struct context *context;
    void *state;
    struct buffer result;
};

struct worker {
    struct worker_setup setup;
    struct slot *slots;
    size_t thread_count;

    pthread_mutex_t lock; /* for all below, and for each context's `users` */
    pthread_cond_t has_news;
    struct context *context;
    TAILQ_HEAD(, queued_task) queue;
    size_t task_count; /* queued or running */
    bool is_parked, is_ending;
};

static void context_drop(struct context **context)
{
    if (*context && --(*context)->users == 0)
        free(*context);
    *context = NULL;
}

static void state_close(struct slot *slot)
{
    if (slot->state)
        slot->context->kind->close(slot->state);
    slot->state = NULL;
}

static int task_call(struct slot *slot, const struct queued_task *task, struct error *err)
{
    const struct context *context = slot->context;
    if (!context->kind)
        return error_set(err, ERROR_FAILED, "the job does not list this kind of task");
    if (!slot->state)
        slot->state =
            context->kind->open((struct bytes){context->data, context->size}, &slot->env, err);
    if (!slot->state)
        return -1;
    return context->kind->run(slot->state, (struct bytes){task->data, task->size}, &slot->result,
                              err);
}

static enum task_outcome failure_outcome(const struct slot *slot, const struct error *err)
{
    if (atomic_load(&slot->stop))
        return TASK_STOPPED;
    return err->kind == ERROR_SYSTEM ? TASK_FALTERED : TASK_FAILED;
}

/* Reading it costs more than a small task does, so such tasks share a reading. */
static uint64_t peak_memory(struct slot *slot)
{
    const double fresh_seconds = 0.005;
    double now = clock_now();
    if (now >= slot->peak_stale_at) {
        slot->peak_memory = resources_peak_memory();
        slot->peak_stale_at = now + fresh_seconds;
    }
    return slot->peak_memory;
}

static struct report task_run(struct slot *slot, const struct queued_task *task)
{
    struct report report = {.kind = REPORT_TASK, .worker = slot->worker->setup.number};
    report.task = task->id;
    report.usage.start = clock_unix();
    double start = clock_now();
    double cpu_start = clock_read(CLOCK_THREAD_CPUTIME_ID);

    struct error err;
    slot->children = (struct child_usage){0};
    slot->result.size = 0;
    if (task_call(slot, task, &err) < 0) {
        report.outcome = failure_outcome(slot, &err);
        slot->result.size = 0;
        wire_put_error(&slot->result, &err);
        state_close(slot);
    }
    report.data = buffer_bytes(&slot->result);

    report.usage.peak_memory = MAX(peak_memory(slot), slot->children.peak_memory);
    report.usage.cpu_seconds =
        clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_start + slot->children.cpu_seconds;
    report.usage.seconds = clock_now() - start;
    return report;
}

/* This and the next are called with the lock held, and let go of it while they work. */
static void slot_work(struct slot *slot, struct queued_task *task)
{
    struct worker *worker = slot->worker;
    TAILQ_REMOVE(&worker->queue, task, link);
    slot->task = task;
    atomic_store(&slot->stop, false);
    if (!slot->context) {
        slot->context = worker->context;
        slot->context->users++;
    }
    bool runs_low = worker->task_count <= LOW_TASKS_PER_SLOT * worker->setup.slots;
    pthread_mutex_unlock(&worker->lock);
    struct report report = task_run(slot, task);
    mailbox_post(worker->setup.mailbox, &report, runs_low || report.outcome != TASK_DONE);
    pthread_mutex_lock(&worker->lock);
    slot->task = NULL;
    worker->task_count--;
    free(task);
}

static void slot_rest(struct slot *slot)
{
    pthread_mutex_unlock(&slot->worker->lock);
    state_close(slot);
    buffer_release(&slot->result);
    pthread_mutex_lock(&slot->worker->lock);
    context_drop(&slot->context);
}

static void *slot_main(void *arg)
{
    struct slot *slot = arg;
    struct worker *worker = slot->worker;
    bool is_trimmed = true;
    pthread_mutex_lock(&worker->lock);
    while (!worker->is_ending || slot->context) {
        if (slot->context && slot->context != worker->context) {
            slot_rest(slot);
        } else if (!TAILQ_EMPTY(&worker->queue)) {
            slot_work(slot, TAILQ_FIRST(&worker->queue));
            is_trimmed = false;
        } else if (worker->is_parked && !is_trimmed) {
            pthread_mutex_unlock(&worker->lock);
            malloc_trim(0);
            pthread_mutex_lock(&worker->lock);
            is_trimmed = true;
        } else {
            pthread_cond_wait(&worker->has_news, &worker->lock);
        }
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* Answers for a task that will not start. */
static void queue_drop(struct worker *worker, struct queued_task *task, enum task_outcome outcome,
                       struct bytes error)
{
    mailbox_post(worker->setup.mailbox,
                 &(struct report){.kind = REPORT_TASK,
                                  .worker = worker->setup.number,
                                  .task = task->id,
                                  .outcome = outcome,
                                  .data = error},
                 true);
    TAILQ_REMOVE(&worker->queue, task, link);
    worker->task_count--;
    free(task);
}

static void thread_start(struct worker *worker, struct queued_task *task)
{
    struct slot *slot = &worker->slots[worker->thread_count];
    slot->worker = worker;
    slot->env = (struct task_env){worker->setup.slot_memory, worker->setup.many_hosts, &slot->stop,
                                  &slot->children};
    errno = pthread_create(&slot->thread, NULL, slot_main, slot);
    if (!errno) {
        worker->thread_count++;
        return;
    }
    struct error err;
    struct buffer encoded = {0};
    error_system(&err, "cannot start a thread");
    error_hint(&err, "ask for fewer workers, or raise the limits that `ulimit -u -v` shows");
    wire_put_error(&encoded, &err);
    queue_drop(worker, task, TASK_FALTERED, buffer_bytes(&encoded));
    buffer_release(&encoded);
}

static void queue_add(struct worker *worker, const struct order *order)
{
    struct queued_task *task = memory_new(1, sizeof *task + order->data.size);
    task->id = order->task;
    task->size = order->data.size;
    memcpy(task->data, order->data.data, task->size);
    TAILQ_INSERT_TAIL(&worker->queue, task, link);
    if (++worker->task_count > worker->thread_count && worker->thread_count < worker->setup.slots)
        thread_start(worker, task);
    pthread_cond_signal(&worker->has_news);
}

/* NULL stands for every task. */
static bool task_matches(const struct queued_task *task, const struct task_id *id)
{
    return !id || (task->id.index == id->index && task->id.phase == id->phase);
}

static void tasks_recall(struct worker *worker, const struct task_id *id)
{
    for (struct queued_task *task = TAILQ_FIRST(&worker->queue), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (task_matches(task, id))
            queue_drop(worker, task, TASK_STOPPED, (struct bytes){0});
    }
}

static void tasks_cancel(struct worker *worker, const struct task_id *id)
{
    tasks_recall(worker, id);
    for (size_t i = 0; i < worker->thread_count; i++)
        if (worker->slots[i].task && task_matches(worker->slots[i].task, id))
            atomic_store(&worker->slots[i].stop, true);
}

static void phase_leave(struct worker *worker, bool parks)
{
    tasks_cancel(worker, NULL);
    context_drop(&worker->context);
    worker->is_parked = parks;
    pthread_cond_broadcast(&worker->has_news);
}

static void phase_enter(struct worker *worker, const struct order *order)
{
    phase_leave(worker, false);
    const struct task_kind *const *kind = worker->setup.task_kinds;
    while (*kind && strcmp((*kind)->name, order->text) != 0)
        kind++;
    worker->context = memory_new(1, sizeof *worker->context + order->data.size);
    *worker->context = (struct context){*kind, 1, order->data.size};
    memcpy(worker->context->data, order->data.data, order->data.size);
}

static void probe_answer(const struct worker *worker, const char *path)
{
    struct report report = {.kind = REPORT_PROBE, .worker = worker->setup.number};
    report.number = access(path, R_OK | W_OK) < 0 ? errno : 0;
    mailbox_post(worker->setup.mailbox, &report, true);
}

void worker_obey(struct worker *worker, struct bytes orders)
{
    struct wire in = wire_open(orders);
    pthread_mutex_lock(&worker->lock);
    for (struct order order; order_get(&in, &order);) {
        switch (order.kind) {
        case ORDER_PHASE:
            phase_enter(worker, &order);
            break;
        case ORDER_RUN:
            queue_add(worker, &order);
            break;
        case ORDER_RECALL:
            tasks_recall(worker, &order.task);
            break;
        case ORDER_CANCEL:
            tasks_cancel(worker, &order.task);
            break;
        case ORDER_REST:
        case ORDER_PARK:
            phase_leave(worker, order.kind == ORDER_PARK);
            break;
        case ORDER_PROBE:
            probe_answer(worker, order.text);
            break;
        }
    }
    pthread_mutex_unlock(&worker->lock);
}

size_t worker_load(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    size_t load = worker->task_count;
    pthread_mutex_unlock(&worker->lock);
    return load;
}

struct worker *worker_create(const struct worker_setup *setup)
{
    struct worker *worker = memory_new(1, sizeof *worker);
    worker->setup = *setup;
    worker->slots = memory_new(setup->slots, sizeof *worker->slots);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->has_news, NULL);
    TAILQ_INIT(&worker->queue);
    return worker;
}

void worker_destroy(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->is_ending = true;
    phase_leave(worker, false);
    pthread_mutex_unlock(&worker->lock);
    for (size_t i = 0; i < worker->thread_count; i++)
        pthread_join(worker->slots[i].thread, NULL);
    pthread_cond_destroy(&worker->has_news);
    pthread_mutex_destroy(&worker->lock);
    free(worker->slots);
    free(worker);
}
