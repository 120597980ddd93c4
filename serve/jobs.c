#include "serve/jobs.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "core/base/clock.h"
#include "core/map/apply_call.h"
#include "serve/outcome.h"

enum { MAX_KEPT_JOBS = 256, GRACE_SECONDS = 10 };

int jobs_open(struct jobs *jobs, struct error *err)
{
    TRY(folder_create(jobs->project->temp_dir, err));
    char *folder = string_format("%s/.serve-XXXXXX", jobs->project->temp_dir);
    if (!(jobs->folder = mkdtemp(folder))) {
        error_system(err, "cannot create a folder in %s", jobs->project->temp_dir);
        free(folder);
        return -1;
    }
    return 0;
}

static void folder_discard(char *folder)
{
    struct error err;
    if (folder && folder_remove(folder, &err) < 0)
        message_print("%s", err.message);
    free(folder);
}

static void job_destroy(struct job *job)
{
    folder_discard(job->folder);
    free(job->complaint);
    free(job);
}

/* Asks at first, so that finished tasks are saved, and insists the next time. */
static void job_stop(struct job *job)
{
    process_signal(&job->child, job->is_stopping ? SIGKILL : SIGTERM);
    job->is_stopping = true;
    job->deadline = clock_now() + GRACE_SECONDS;
}

void job_dismiss(struct job *job)
{
    job->is_listed = false;
    job->is_dismissed = true;
    if (!job->is_stopping)
        job_stop(job);
}

static void job_conclude(struct job *job)
{
    struct process_exit exit = job->child.exit;
    struct error err;
    process_release(&job->child);
    if (exit.code == 0 && outcome_finish(job, &err) == 0) {
        job->state = JOB_SUCCEEDED;
    } else if (job->is_stopping) {
        job->state = JOB_TIMED_OUT;
        job->complaint = string_copy("the job ran past its timeout, and was stopped");
    } else if (exit.code == 0 || exit.signal) {
        job->state = JOB_BROKEN;
        job->complaint = exit.signal ? string_format("the job %s", process_exit_text(exit).text)
                                     : string_copy(err.message);
    } else {
        job->state = JOB_FAILED;
        job->complaint = outcome_last_words(job);
    }
    message_print("job %s %s", job->id,
                  job->state == JOB_SUCCEEDED ? "succeeded"
                  : job->is_stopping          ? "was stopped"
                                              : "failed");
}

void jobs_tend(struct jobs *jobs)
{
    for (struct job **link = &jobs->oldest, *job; (job = *link);) {
        if (job->state == JOB_RUNNING && process_wait(&job->child, 0))
            job_conclude(job);
        if (job->state == JOB_RUNNING && job->deadline > 0 && clock_now() >= job->deadline)
            job_stop(job);
        if (job->state != JOB_RUNNING && job->is_dismissed) {
            *link = job->next;
            job_destroy(job);
        } else {
            link = &job->next;
        }
    }
}

void jobs_close(struct jobs *jobs)
{
    for (struct job *job = jobs->oldest; job; job = job->next)
        job_dismiss(job);
    for (jobs_tend(jobs); jobs->oldest; jobs_tend(jobs))
        clock_sleep(0.02);
    folder_discard(jobs->folder);
}

int jobs_make_room(struct jobs *jobs, struct error *err)
{
    size_t running = 0, kept = 0;
    struct job *spare = NULL;
    for (struct job *job = jobs->oldest; job; job = job->next) {
        running += job->state == JOB_RUNNING;
        kept += job->is_listed;
        if (!spare && job->was_fetched && job->is_listed)
            spare = job;
    }
    if (running >= jobs->most_running)
        return error_set(err, ERROR_FAILED, "the server runs at most %zu job%s at once",
                         jobs->most_running, plural(jobs->most_running));
    if (kept >= MAX_KEPT_JOBS && !spare)
        return error_set(err, ERROR_FAILED, "%zu jobs wait to be fetched or deleted", kept);
    if (kept >= MAX_KEPT_JOBS)
        job_dismiss(spare);
    return 0;
}

static int job_launch(struct job *job, const struct jobs *jobs, const struct request *request,
                      struct error *err)
{
    struct file result = {0}, log = {0};
    int status = outcome_begin(job, &result, &log, err);
    if (job->wants_figures)
        json_object_set_new(request->options, "figures", json_string_nocheck(job->folder));
    struct apply_call call = {.mode = request->mode,
                              .options = request->options,
                              .folder = jobs->project->project_dir,
                              .scratch = job->folder,
                              .out = result.fd,
                              .err = log.fd};
    if (status == 0)
        status = apply_call_start(&job->child, &call, err);
    file_close(&result);
    file_close(&log);
    return status;
}

struct job *job_start(struct jobs *jobs, const struct request *request, struct error *err)
{
    struct job *job = memory_new(1, sizeof *job);
    snprintf(job->id, sizeof job->id, "%016" PRIx64, unique_number());
    job->folder = string_format("%s/%s", jobs->folder, job->id);
    job->is_listed = request->is_async;
    job->format = request->format;
    job->wants_figures = request->wants_figures;
    job->deadline = request->timeout > 0 ? clock_now() + request->timeout : 0;
    if (job_launch(job, jobs, request, err) < 0) {
        job_destroy(job);
        return NULL;
    }
    struct job **link = &jobs->oldest;
    while (*link)
        link = &(*link)->next;
    message_print("job %s: apply %s %s", job->id, request->mode,
                  json_string_value(json_object_get(request->options, "udf")));
    return *link = job;
}

struct job *job_find(const struct jobs *jobs, struct bytes id)
{
    for (struct job *job = jobs->oldest; job; job = job->next)
        if (job->is_listed && bytes_equal(id, bytes_of(job->id)))
            return job;
    return NULL;
}
