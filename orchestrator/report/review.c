#include "orchestrator/report/review.h"

#include <stdio.h>

#include "core/ingest/ingest.h"

/* An allocation is cut only if tasks filled less than this share of it. */
#define FAIR_USE 0.5

struct logged {
    bool has_ranks;
    double master_memory;
};

static double number_of(const json_t *event, const char *key)
{
    return json_number_value(json_object_get(event, key));
}

static bool text_is(const json_t *event, const char *key, const char *wanted)
{
    const char *text = json_string_value(json_object_get(event, key));
    return text && strcmp(text, wanted) == 0;
}

static void event_note(struct review *review, struct logged *logged, json_t *event)
{
    if (text_is(event, "event", "attempt_started")) {
        review->nodes = MAX((size_t)number_of(event, "hosts"), 1);
        review->node_memory = number_of(event, "node_memory");
        logged->has_ranks = !text_is(event, "engine", "local");
    }
    if (json_object_get(event, "sizes"))
        json_array_append(review->tables, event);
    logged->master_memory = MAX(logged->master_memory, number_of(event, "master_memory"));
}

/* The log is the user's to remove, and the report does without it. */
static struct logged events_read(struct review *review)
{
    struct logged logged = {0};
    char *path = string_format("%s/logs/fairway.jsonl", review->run->project_dir);
    FILE *log = fopen(path, "re");
    char *line = NULL;
    for (size_t size = 0; log && getline(&line, &size, log) > 0;) {
        json_t *event = strstr(line, review->run->id) ? json_loads(line, 0, NULL) : NULL;
        if (text_is(event, "run", review->run->id))
            event_note(review, &logged, event);
        json_decref(event);
    }
    if (log)
        fclose(log);
    free(line);
    free(path);
    return logged;
}

static size_t per_node(const struct review *review, size_t count)
{
    return (count + review->nodes - 1) / review->nodes;
}

/* As if every process of a node had reached the highest peak, and all at once. An ingest works in
 * its workers' processes, and other jobs in a child for each slot. */
static double memory_used(const struct review *review, struct logged logged)
{
    const struct run_status *status = review->status;
    double peak = (double)review->activity.peak_memory;
    size_t active = MAX(status->workers.peak_active, 1);
    size_t workers = MIN(per_node(review, status->workers.allocated), active);
    if (strcmp(review->run->job.kind, ingest_job_kind.name) != 0)
        return logged.master_memory +
               peak * (double)(workers * per_node(review, review->cpus)) /
                   (double)MAX(per_node(review, status->workers.allocated), 1);
    return logged.has_ranks ? logged.master_memory + peak * (double)workers
                            : MAX(logged.master_memory, peak);
}

static const char *caveat_of(const struct review *review)
{
    const struct run_status *status = review->status;
    if (status->state != RUN_SUCCEEDED)
        return "the run has not done all its work, so it may need more";
    if (review->activity.reused)
        return "earlier work was reused, so a full run needs more";
    if (review->activity.task_seconds == 0)
        return "no task ran, so this is only the smallest size";
    return NULL;
}

static void next_size_choose(struct review *review)
{
    const struct activity *activity = &review->activity;
    double seconds = activity->seconds;
    size_t nodes = review->nodes, cpus = per_node(review, review->cpus);
    if (review->status->state == RUN_SUCCEEDED &&
        review_share(review, activity->task_seconds) < FAIR_USE) {
        size_t wanted = (size_t)(activity->task_seconds / seconds / FAIR_USE) + 1;
        nodes = (wanted + cpus - 1) / cpus;
        cpus = (wanted + nodes - 1) / nodes;
        seconds += activity->task_seconds / (double)wanted;
    }
    double memory = review->node_memory_used;
    if (strcmp(review->status->cause, "out of memory") == 0)
        memory = MAX(memory, 1.6 * review->node_memory);
    review->next = (struct job_shape){
        .amounts = {nodes, cpus, memory_to_ask(memory, cpus), time_to_ask(seconds)}};
    review->caveat = caveat_of(review);
}

int review_make(struct review *review, const struct run *run, const struct run_status *status,
                struct error *err)
{
    *review = (struct review){.run = run,
                              .status = status,
                              .nodes = 1,
                              .cpus = MAX(status->workers.slots, 1),
                              .tables = json_array()};
    TRY(activity_read(&review->activity, run, status, err));
    review->node_memory_used = memory_used(review, events_read(review));
    next_size_choose(review);
    return 0;
}

void review_release(struct review *review)
{
    activity_release(&review->activity);
    json_decref(review->tables);
}
