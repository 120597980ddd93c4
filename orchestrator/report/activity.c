#include "orchestrator/report/activity.h"

enum { BARS_WANTED = 6000, MOST_BARS_ACROSS = 1000 };

struct reading {
    struct activity *activity;
    double started;
    double resolution; /* seconds */
    uint32_t phase;
    double open_tasks; /* of that phase */
    size_t phase_capacity, lane_capacity;
};

static double moment(const struct reading *reading, double unix_time)
{
    return MIN(MAX(unix_time - reading->started, 0), reading->activity->seconds);
}

static size_t step_at(const struct activity *activity, double time)
{
    return MIN((size_t)(time / activity->seconds * ACTIVITY_STEPS), ACTIVITY_STEPS - 1);
}

/* While the trace is read, `backlog` holds changes. */
static void backlog_set(struct reading *reading, double time, double tasks)
{
    reading->activity->backlog[step_at(reading->activity, time)] += tasks - reading->open_tasks;
    reading->open_tasks = tasks;
}

static void phase_note(void *arg, const struct trace_phase *phase)
{
    struct reading *reading = arg;
    struct activity *activity = reading->activity;
    double start = moment(reading, phase->start);
    uint32_t known = activity->labels.count;
    reading->phase = interner_add(&activity->labels, bytes_of(phase->label));
    if (reading->phase == known) {
        activity->phases = memory_grow(activity->phases, &reading->phase_capacity, known + 1,
                                       sizeof *activity->phases);
        activity->phases[known] = (struct phase_activity){.start = start, .end = start};
    }
    activity->reused += phase->reused;
    backlog_set(reading, start, (double)(phase->task_count - phase->reused));
}

static void load_spread(struct activity *activity, const struct bar *task, double cpu_seconds)
{
    double width = activity->seconds / ACTIVITY_STEPS;
    for (size_t i = step_at(activity, task->start); i <= step_at(activity, task->end); i++) {
        double overlap =
            MIN(task->end, (double)(i + 1) * width) - MAX(task->start, (double)i * width);
        if (overlap > 0) {
            activity->running[i] += overlap / width;
            activity->cpus[i] += overlap / width * cpu_seconds / task->task_seconds;
        }
    }
}

static struct lane *lane_of(struct reading *reading, size_t worker)
{
    struct activity *activity = reading->activity;
    activity->lanes =
        memory_grow(activity->lanes, &reading->lane_capacity, worker + 1, sizeof *activity->lanes);
    while (activity->lane_count <= worker)
        activity->lanes[activity->lane_count++] = (struct lane){0};
    return &activity->lanes[worker];
}

/* A bar takes in the tasks that start within the resolution of its own start. */
static void bar_add(struct lane *lane, struct bar task, double resolution)
{
    struct bar *last = lane->count ? &lane->bars[lane->count - 1] : NULL;
    if (last && last->phase == task.phase && task.start < last->start + resolution) {
        last->start = MIN(last->start, task.start);
        last->end = MAX(last->end, task.end);
        last->tasks++;
        last->task_seconds += task.task_seconds;
        last->has_failure |= task.has_failure;
        return;
    }
    lane->bars = memory_grow(lane->bars, &lane->capacity, lane->count + 1, sizeof task);
    lane->bars[lane->count++] = task;
}

static struct noted_task task_note(const struct reading *reading, const struct trace_row *row)
{
    return (struct noted_task){reading->phase, row->worker, row->usage.seconds,
                               string_copy(row->name),
                               row->failure ? string_copy(row->failure) : NULL};
}

static void slowest_offer(struct reading *reading, const struct trace_row *row)
{
    struct activity *activity = reading->activity;
    struct noted_task *slowest = activity->slowest;
    if (activity->slowest_count == TRACE_SLOWEST) {
        if (row->usage.seconds <= slowest[TRACE_SLOWEST - 1].seconds)
            return;
        free(slowest[--activity->slowest_count].name);
    }
    size_t at = activity->slowest_count++;
    for (; at && slowest[at - 1].seconds < row->usage.seconds; at--)
        slowest[at] = slowest[at - 1];
    slowest[at] = task_note(reading, row);
}

static void row_note(void *arg, const struct trace_row *row)
{
    struct reading *reading = arg;
    struct activity *activity = reading->activity;
    const struct task_usage *usage = &row->usage;
    if (!activity->phases)
        return;
    bool has_failed =
        row->outcome == TASK_FAILED || row->outcome == TASK_FALTERED || row->outcome == TASK_LOST;
    struct bar task = {reading->phase,
                       1,
                       moment(reading, usage->start),
                       moment(reading, usage->start + usage->seconds),
                       usage->seconds,
                       has_failed};
    load_spread(activity, &task, usage->cpu_seconds);
    bar_add(lane_of(reading, row->worker), task, reading->resolution);
    if (row->outcome == TASK_DONE || row->outcome == TASK_FAILED)
        backlog_set(reading, task.end, MAX(reading->open_tasks - 1, 0));

    struct phase_activity *phase = &activity->phases[reading->phase];
    phase->tasks++;
    phase->task_seconds += usage->seconds;
    phase->cpu_seconds += usage->cpu_seconds;
    phase->end = MAX(phase->end, task.end);
    activity->task_seconds += usage->seconds;
    activity->cpu_seconds += usage->cpu_seconds;
    activity->peak_memory = MAX(activity->peak_memory, usage->peak_memory);
    activity->failures += has_failed;
    if (row->name && !has_failed)
        slowest_offer(reading, row);
    else if (row->name && activity->failed_count < LISTED_FAILURES)
        activity->failed[activity->failed_count++] = task_note(reading, row);
}

int activity_read(struct activity *activity, const struct run *run, const struct run_status *status,
                  struct error *err)
{
    double end = status->ended > 0 ? status->ended : status->updated;
    *activity = (struct activity){.seconds = MAX(end - status->started, 1e-3)};
    size_t across = MIN(BARS_WANTED / MAX(status->workers.allocated, 1) + 1, MOST_BARS_ACROSS);
    struct reading reading = {activity, status->started,
                              .resolution = activity->seconds / (double)across};
    TRY(trace_read(run, &(struct trace_visitor){&reading, phase_note, row_note}, err));
    for (size_t i = 1; i < ACTIVITY_STEPS; i++)
        activity->backlog[i] += activity->backlog[i - 1];
    return 0;
}

void activity_release(struct activity *activity)
{
    for (size_t i = 0; i < activity->lane_count; i++)
        free(activity->lanes[i].bars);
    for (size_t i = 0; i < activity->slowest_count; i++)
        free(activity->slowest[i].name);
    for (size_t i = 0; i < activity->failed_count; i++) {
        free(activity->failed[i].name);
        free(activity->failed[i].failure);
    }
    free(activity->lanes);
    free(activity->phases);
    interner_release(&activity->labels);
}
