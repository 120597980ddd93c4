/* Fills page.html with a run's figures, as JSON that the page's script draws. */
#include <math.h>

#include "orchestrator/report/review.h"

#define PLACEHOLDER "\"@REPORT@\""

/* A bar's ends are whole numbers of these parts of the run, which keeps the page small. */
enum { TICKS = 10000 };

extern const char template_report[];

static json_t *series_json(const double *values)
{
    json_t *series = json_array();
    for (size_t i = 0; i < ACTIVITY_STEPS; i++)
        json_array_append_new(series, json_real(round(values[i] * 100) / 100));
    return series;
}

static json_t *phases_json(const struct activity *activity)
{
    json_t *phases = json_array();
    for (uint32_t i = 0; i < activity->labels.count; i++) {
        const struct phase_activity *phase = &activity->phases[i];
        json_array_append_new(
            phases,
            json_pack("{so sI sf sf sf}", "label", event_text(activity->labels.items[i].data),
                      "tasks", (json_int_t)phase->tasks, "seconds", phase->end - phase->start,
                      "task_seconds", phase->task_seconds, "cpu_seconds", phase->cpu_seconds));
    }
    return phases;
}

static int ticks_of(const struct activity *activity, double seconds)
{
    return (int)lround(seconds / activity->seconds * TICKS);
}

static json_t *lanes_json(const struct activity *activity)
{
    json_t *lanes = json_array();
    for (size_t w = 0; w < activity->lane_count; w++) {
        json_t *bars = json_array();
        for (size_t i = 0; i < activity->lanes[w].count; i++) {
            const struct bar *bar = &activity->lanes[w].bars[i];
            json_array_append_new(
                bars, json_pack("[iiiiii]", ticks_of(activity, bar->start),
                                ticks_of(activity, bar->end), ticks_of(activity, bar->task_seconds),
                                (int)bar->phase, (int)bar->tasks, (int)bar->has_failure));
        }
        json_array_append_new(lanes, bars);
    }
    return lanes;
}

static json_t *tasks_json(const struct noted_task *tasks, size_t count)
{
    json_t *list = json_array();
    for (const struct noted_task *task = tasks; task < tasks + count; task++)
        json_array_append_new(list,
                              json_pack("{si sI sf so so*}", "phase", (int)task->phase, "worker",
                                        (json_int_t)task->worker, "seconds", task->seconds, "name",
                                        event_text(task->name), "error",
                                        task->failure ? event_text(task->failure) : NULL));
    return list;
}

static json_t *review_json(const struct review *review)
{
    const struct activity *activity = &review->activity;
    json_t *use =
        json_pack("{sI sI sf sf sf sf}", "nodes", (json_int_t)review->nodes, "cpus",
                  (json_int_t)review->cpus, "busy", review_share(review, activity->task_seconds),
                  "cpu", review_share(review, activity->cpu_seconds), "node_memory",
                  review->node_memory, "node_memory_used", review->node_memory_used);
    json_t *series =
        json_pack("{so so so}", "running", series_json(activity->running), "cpus",
                  series_json(activity->cpus), "backlog", series_json(activity->backlog));
    json_t *tasks =
        json_pack("{so so sI}", "slowest", tasks_json(activity->slowest, activity->slowest_count),
                  "failed", tasks_json(activity->failed, activity->failed_count), "failures",
                  (json_int_t)activity->failures);
    return json_pack("{so sf si so so so so so sO ss ss?}", "status",
                     run_status_json(review->run, review->status), "seconds", activity->seconds,
                     "ticks", TICKS, "use", use, "series", series, "tasks", tasks, "phases",
                     phases_json(activity), "lanes", lanes_json(activity), "tables", review->tables,
                     "next", job_shape_flags(&review->next).text, "caveat", review->caveat);
}

/* Inside a script element only "<" can start markup, and in JSON it stands only in strings. */
static int put_inert(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            buffer_format(out, "\\u003c");
        else
            buffer_append_byte(out, text[i]);
    }
    return 0;
}

void review_put_page(const struct review *review, struct buffer *out)
{
    const char *place = strstr(template_report, PLACEHOLDER);
    json_t *data = review_json(review);
    buffer_append(out, template_report, (size_t)(place - template_report));
    json_dump_callback(data, put_inert, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    buffer_format(out, "%s", place + strlen(PLACEHOLDER));
    json_decref(data);
}
