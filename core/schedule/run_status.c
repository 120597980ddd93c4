#include "core/schedule/run_status.h"

#include <jansson.h>
#include <math.h>

#include "core/base/clock.h"
#include "core/base/memory.h"

#define STATUS_FILE "status.json"

enum { STATUS_VERSION = 1, STATUS_SIZE_LIMIT = 1 << 20 };

static const char *const state_names[] = {"pending", "running",   "succeeded",
                                          "failed",  "cancelled", NULL};
static const char *const attempt_names[] = {"unfinished", "succeeded", "failed", "interrupted",
                                            NULL};
static const char *const error_names[] = {"none", "failed",      "system",  "usage",
                                          "data", "interrupted", "damaged", NULL};

const char *run_state_name(enum run_state state)
{
    return state_names[state];
}

static json_t *count_json(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static json_t *count_or_null(uint64_t count)
{
    return count ? count_json(count) : json_null();
}

static json_t *text_or_null(const char *text)
{
    return text[0] ? event_text(text) : json_null();
}

static json_t *time_json(double seconds)
{
    return json_real(round(seconds * 1000) / 1000);
}

static json_t *time_or_null(double seconds)
{
    return seconds > 0 ? time_json(seconds) : json_null();
}

static json_t *error_json(const struct error *error)
{
    if (error->kind == ERROR_NONE)
        return json_null();
    return json_pack("{ss so so}", "kind", error_names[error->kind], "message",
                     event_text(error->message), "hint", text_or_null(error->hint));
}

static json_t *exit_code_json(const struct run_status *status)
{
    if (status->state == RUN_PENDING || status->state == RUN_RUNNING)
        return json_null();
    return json_integer(status->state == RUN_SUCCEEDED ? 0 : error_exit_code(&status->error));
}

static json_t *scaling_json(const struct run_status *status)
{
    json_t *points = json_array();
    for (size_t i = 0; i < status->scaling_count; i++)
        json_array_append_new(points, json_pack("{so so}", "t", time_json(status->scaling[i].t),
                                                "active", count_json(status->scaling[i].active)));
    return points;
}

json_t *run_status_json(const struct run *run, const struct run_status *status)
{
    json_t *workers = json_object();
    json_object_set_new(workers, "allocated", count_json(status->workers.allocated));
    json_object_set_new(workers, "slots", count_json(status->workers.slots));
    json_object_set_new(workers, "active", count_json(status->workers.active));
    json_object_set_new(workers, "peak_active", count_json(status->workers.peak_active));
    json_object_set_new(workers, "lost", count_json(status->workers.lost));

    json_t *tasks = json_object();
    json_object_set_new(tasks, "total", count_json(status->tasks.total));
    json_object_set_new(tasks, "done", count_json(status->tasks.done));
    json_object_set_new(tasks, "failed", count_json(status->tasks.failed));
    json_object_set_new(tasks, "reused", count_json(status->tasks.reused));

    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(STATUS_VERSION));
    json_object_set_new(root, "run", json_string(run->id));
    json_object_set_new(root, "kind", json_string(run->job.kind));
    json_object_set_new(root, "state", json_string(state_names[status->state]));
    json_object_set_new(root, "slurm_job_id", count_or_null(run->slurm_job_id));
    json_object_set_new(root, "exit_code", exit_code_json(status));
    json_object_set_new(root, "error", error_json(&status->error));
    json_object_set_new(root, "cause", text_or_null(status->cause));
    json_object_set_new(root, "created", time_or_null(status->created));
    json_object_set_new(root, "started", time_or_null(status->started));
    json_object_set_new(root, "updated", time_or_null(status->updated));
    json_object_set_new(root, "ended", time_or_null(status->ended));
    json_object_set_new(root, "host", text_or_null(status->host));
    json_object_set_new(root, "pid", count_or_null((uint64_t)status->pid));
    json_object_set_new(root, "requeues", count_json(status->requeues));
    json_object_set_new(root, "attempts", count_json(status->attempts));
    json_object_set_new(root, "attempt", json_string(attempt_names[status->attempt]));
    json_object_set_new(root, "signal", count_or_null((uint64_t)status->signal));
    json_object_set_new(root, "phase", text_or_null(status->phase));
    json_object_set_new(root, "workers", workers);
    json_object_set_new(root, "tasks", tasks);
    json_object_set_new(root, "tasks_saved", count_json(status->tasks_saved));
    json_object_set_new(root, "spare_hosts", text_or_null(status->spare_hosts));
    json_object_set_new(root, "scaling", scaling_json(status));
    return root;
}

int run_status_save(const struct run *run, struct run_status *status, struct error *err)
{
    status->updated = clock_unix();
    json_t *root = run_status_json(run, status);
    char *text = json_dumps(root, JSON_REAL_PRECISION(13));
    char *path = run_path(run, STATUS_FILE);
    int result = file_replace(path, bytes_of(text), false, err);
    free(path);
    free(text);
    json_decref(root);
    return result;
}

/* Each of these reads null, or a missing key, as zero. */
static double time_get(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static uint64_t count_get(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_get(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static unsigned name_get(const json_t *object, const char *key, const char *const *names)
{
    for (unsigned i = 0; names[i]; i++)
        if (strcmp(names[i], text_get(object, key)) == 0)
            return i;
    return 0;
}

static void counts_decode(const json_t *root, struct run_status *status)
{
    const json_t *workers = json_object_get(root, "workers");
    status->workers.allocated = count_get(workers, "allocated");
    status->workers.slots = count_get(workers, "slots");
    status->workers.active = count_get(workers, "active");
    status->workers.peak_active = count_get(workers, "peak_active");
    status->workers.lost = count_get(workers, "lost");

    const json_t *tasks = json_object_get(root, "tasks");
    status->tasks.total = count_get(tasks, "total");
    status->tasks.done = count_get(tasks, "done");
    status->tasks.failed = count_get(tasks, "failed");
    status->tasks.reused = count_get(tasks, "reused");
    status->tasks_saved = count_get(root, "tasks_saved");

    const json_t *points = json_object_get(root, "scaling");
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        run_status_scale(status, time_get(point, "t"), count_get(point, "active"));
    }
}

static void status_decode(const json_t *root, struct run_status *status)
{
    status->state = name_get(root, "state", state_names);
    status->created = time_get(root, "created");
    status->started = time_get(root, "started");
    status->updated = time_get(root, "updated");
    status->ended = time_get(root, "ended");
    status->pid = (long)count_get(root, "pid");
    status->requeues = (unsigned)count_get(root, "requeues");
    status->attempts = (unsigned)count_get(root, "attempts");
    status->attempt = name_get(root, "attempt", attempt_names);
    status->signal = (int)count_get(root, "signal");
    snprintf(status->host, sizeof status->host, "%s", text_get(root, "host"));
    snprintf(status->cause, sizeof status->cause, "%s", text_get(root, "cause"));
    snprintf(status->phase, sizeof status->phase, "%s", text_get(root, "phase"));
    snprintf(status->spare_hosts, sizeof status->spare_hosts, "%s", text_get(root, "spare_hosts"));

    const json_t *error = json_object_get(root, "error");
    error_set(&status->error, name_get(error, "kind", error_names), "%s",
              text_get(error, "message"));
    error_hint(&status->error, "%s", text_get(error, "hint"));
    counts_decode(root, status);
}

int run_status_load(const struct run *run, struct run_status *status, struct error *err)
{
    *status = (struct run_status){0};
    struct buffer text = {0};
    char *path = run_path(run, STATUS_FILE);
    int result = file_load(path, STATUS_SIZE_LIMIT, &text, err);
    /* It is not synced, so a crash of its host can leave it empty. That must not keep the run
     * from resuming, so what does not parse reads as pending. */
    json_t *root = json_loads(buffer_string(&text), 0, NULL);
    if (count_get(root, "version") > STATUS_VERSION)
        result = error_set(err, ERROR_FAILED, "%s was written by a newer fairway", path);
    else
        status_decode(root, status);
    json_decref(root);
    buffer_release(&text);
    free(path);
    return result;
}

int run_status_end(struct run *run, enum run_state state, const struct error *failure,
                   const char *cause, struct error *err)
{
    struct run_status status;
    TRY(run_status_load(run, &status, err));
    status.state = state;
    status.ended = clock_unix();
    status.workers.active = 0;
    if (failure)
        status.error = *failure;
    if (cause)
        snprintf(status.cause, sizeof status.cause, "%s", cause);
    run_event(run, "run_ended",
              json_pack("{ss so so so}", "state", state_names[state], "exit_code",
                        exit_code_json(&status), "cause", text_or_null(status.cause), "error",
                        error_json(&status.error)));
    return run_status_save(run, &status, err);
}

void run_status_scale(struct run_status *status, double t, size_t active)
{
    struct scaling_point *points = status->scaling;
    if (status->scaling_count == SCALING_POINT_LIMIT) {
        status->scaling_count /= 2;
        points[2] = points[1 + (points[2].active > points[1].active)];
        for (size_t i = 1; i < status->scaling_count; i++)
            points[i] = points[2 * i + (points[2 * i + 1].active > points[2 * i].active)];
    }
    points[status->scaling_count++] = (struct scaling_point){t, active};
}
