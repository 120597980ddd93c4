#include <inttypes.h>

#include "core/write/escape.h"
#include "orchestrator/report/review.h"

enum { SHOWN_TASKS = 3 };

static void put_safely(struct buffer *out, const char *text)
{
    escape_terminal(out, bytes_of(text));
}

static void totals_put(const struct review *review, struct buffer *out)
{
    const struct run_status *status = review->status;
    const struct activity *activity = &review->activity;
    buffer_format(out, "run      %s (%s): %s, %s\n", review->run->id, review->run->job.kind,
                  run_state_name(status->state), duration_text(activity->seconds).text);
    buffer_format(out, "tasks    %" PRIu64 " done, %" PRIu64 " reused, %" PRIu64 " failed\n",
                  status->tasks.done, status->tasks.reused, status->tasks.failed);
    buffer_format(out,
                  "workers  %zu on %zu node%s, %zu active at the peak, busy %.0f%% of the time\n",
                  status->workers.allocated, review->nodes, plural(review->nodes),
                  status->workers.peak_active, 100 * review_share(review, activity->task_seconds));
    buffer_format(out, "CPU      %.0f%% of %zu\n",
                  100 * review_share(review, activity->cpu_seconds), review->cpus);
    buffer_format(out, "memory   up to %s on a node",
                  size_text((uint64_t)review->node_memory_used).text);
    if (review->node_memory > 0)
        buffer_format(out, ", of %s", size_text((uint64_t)review->node_memory).text);
    buffer_append_byte(out, '\n');
}

static void phases_put(const struct activity *activity, struct buffer *out)
{
    for (uint32_t i = 0; i < activity->labels.count; i++) {
        const struct phase_activity *phase = &activity->phases[i];
        buffer_format(out, "%-9s", i ? "" : "phases");
        put_safely(out, activity->labels.items[i].data);
        buffer_format(out, ": %s, %" PRIu64 " task%s\n",
                      duration_text(phase->end - phase->start).text, phase->tasks,
                      plural(phase->tasks));
    }
}

static void tables_put(const struct review *review, struct buffer *out)
{
    for (size_t i = 0; i < json_array_size(review->tables); i++) {
        const char *name = "";
        json_int_t files = 0, bytes = 0, target = 0;
        json_unpack(json_array_get(review->tables, i), "{ss sI sI sI}", "table", &name, "files",
                    &files, "bytes", &bytes, "target_bytes", &target);
        buffer_format(out, "%-9s", i ? "" : "files");
        put_safely(out, name);
        buffer_format(out, ": %ju of %s on average; the target is %s\n", (uintmax_t)files,
                      size_text((uint64_t)(bytes / MAX(files, 1))).text,
                      size_text((uint64_t)target).text);
    }
}

static void tasks_put(const struct activity *activity, const char *title,
                      const struct noted_task *tasks, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < MIN(count, SHOWN_TASKS); i++) {
        buffer_format(out, "%-9s%s, ", i ? "" : title, duration_text(tasks[i].seconds).text);
        put_safely(out, activity->labels.items[tasks[i].phase].data);
        buffer_format(out, ": ");
        put_safely(out, tasks[i].name);
        if (tasks[i].failure) {
            buffer_format(out, ": ");
            put_safely(out, tasks[i].failure);
        }
        buffer_append_byte(out, '\n');
    }
}

void review_put_text(const struct review *review, struct buffer *out)
{
    const struct activity *activity = &review->activity;
    totals_put(review, out);
    phases_put(activity, out);
    tables_put(review, out);
    tasks_put(activity, "slowest", activity->slowest, activity->slowest_count, out);
    tasks_put(activity, "failed", activity->failed, activity->failed_count, out);
    if (activity->failures > SHOWN_TASKS)
        buffer_format(out, "%-9sand %" PRIu64 " more\n", "", activity->failures - SHOWN_TASKS);
    if (review->status->state == RUN_FAILED) {
        buffer_format(out, "error    ");
        put_safely(out, review->status->error.message);
        buffer_append_byte(out, '\n');
    }
    buffer_format(out, "ask for  %s\n", job_shape_flags(&review->next).text);
    if (review->caveat)
        buffer_format(out, "%-9s(%s)\n", "", review->caveat);
}
