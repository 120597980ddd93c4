#include "orchestrator/runs/observe.h"

#include <stdio.h>

#include "orchestrator/runs/ending.h"
#include "orchestrator/runs/presence.h"
#include "slurm/script.h"

int run_find_named(struct run *run, const struct options *options, struct error *err)
{
    *run = (struct run){0};
    struct config *config = options_load_config(options, NEED_FOLDER, err);
    if (!config)
        return -1;
    int result = run_find(run, config->project_dir, option_operand(options, 0), err);
    config_destroy(config);
    return result;
}

char *run_log_path(const struct run *run)
{
    if (run->job.submitted)
        return job_log_path(run->project_dir, (uint32_t)run->slurm_job_id);
    return run_path(run, "output.log");
}

int run_describe_job(const struct run *run, struct slurm_job *job, struct arena *arena,
                     struct error *err)
{
    const char *script = arena_format(arena, "%s/" RUN_SCRIPT_NAME, run->id);
    return controller_describe_job((uint32_t)run->slurm_job_id, run->job.submitted ? script : NULL,
                                   job, arena, err);
}

enum job_end run_last_words(const struct run *run)
{
    char *path = run_log_path(run);
    enum job_end end = job_end_from_log(path);
    free(path);
    return end;
}

static void pending_note(const struct slurm_job *job, struct short_text *note)
{
    double wait = difftime(job->start, time(NULL));
    snprintf(note->text, sizeof note->text, "the job waits for %s%s%.64s",
             *job->waits_for ? job->waits_for : "Slurm to schedule it",
             wait > 0 ? "; Slurm expects it to start in " : "",
             wait > 0 ? duration_text(wait).text : "");
}

/* How the run's job ended, if it has. Otherwise corrects the state by what Slurm says. */
static enum job_end job_observe(const struct run *run, struct observation *seen,
                                struct arena *arena)
{
    struct slurm_job job;
    struct error err;
    if (run_describe_job(run, &job, arena, &err) < 0) {
        if (controller_has_helper()) {
            snprintf(seen->note.text, sizeof seen->note.text, "this may be out of date: %.200s",
                     err.message);
            return JOB_END_NONE;
        }
        enum job_end end = job_end_from_accounts((uint32_t)run->slurm_job_id);
        bool silent = seen->status.state == RUN_RUNNING && presence_is_lost(run, &seen->status);
        return end == JOB_END_NONE && silent ? JOB_END_KILLED : end;
    }
    if (!job.state) {
        enum job_end end = job_end_from_accounts((uint32_t)run->slurm_job_id);
        return end == JOB_END_NONE ? JOB_END_KILLED : end;
    }
    if (run->job.submitted) {
        seen->status.state = strcmp(job.state, "PENDING") == 0 ? RUN_PENDING : RUN_RUNNING;
        if (seen->status.state == RUN_PENDING)
            pending_note(&job, &seen->note);
        else if (seen->status.pid && !job.ending && presence_is_lost(run, &seen->status))
            snprintf(seen->note.text, sizeof seen->note.text,
                     "fairway on %.100s has gone silent; its node may have failed",
                     seen->status.host);
    }
    return job.ending ? JOB_END_NONE : job_end_of_state(job.state);
}

static void status_stop(struct run_status *status, enum job_end end, const char *detail)
{
    status->state = ending_explain(end, detail, &status->error);
    snprintf(status->cause, sizeof status->cause, "%s", job_end_cause(end));
}

/* For a run whose process is gone, though its status says otherwise. */
static void status_conclude(const struct run *run, struct run_status *status, enum job_end end)
{
    if (status->attempt == ATTEMPT_SUCCEEDED || (run->job.submitted && end == JOB_END_COMPLETED)) {
        status->state = RUN_SUCCEEDED;
    } else if (status->attempt == ATTEMPT_FAILED) {
        status->state = RUN_FAILED;
    } else if (run_is_cancelled(run)) {
        status_stop(status, JOB_END_CANCELLED, NULL);
    } else if (end == JOB_END_KILLED && status->pid == 0) {
        status->state = RUN_FAILED;
        snprintf(status->cause, sizeof status->cause, CAUSE_NOT_STARTED);
        error_set(&status->error, ERROR_FAILED, "the job ended before fairway started in it");
        error_hint(&status->error, "see `fairway logs`: a setup line may have failed, or the nodes "
                                   "may not see the project's folder or fairway's");
    } else {
        status_stop(status, end, NULL);
    }
}

/* Slurm may name a kill's reason only after the last of our processes has gone. */
static void cause_refine(const struct run *run, struct run_status *status)
{
    bool was_killed = strcmp(status->cause, job_end_cause(JOB_END_KILLED)) == 0 ||
                      strcmp(status->cause, CAUSE_NOT_STARTED) == 0;
    bool blames_task = status->state == RUN_FAILED && !status->cause[0] && status->attempts > 1 &&
                       status->error.kind == ERROR_FAILED;
    enum job_end end = was_killed || blames_task ? run_last_words(run) : JOB_END_NONE;
    if (was_killed && end != JOB_END_NONE)
        status_stop(status, end, NULL);
    else if (end == JOB_END_OUT_OF_MEMORY)
        snprintf(status->cause, sizeof status->cause, "%s", job_end_cause(end));
}

int run_observe(struct run *run, bool asks_slurm, struct observation *seen, struct error *err)
{
    struct run_status *status = &seen->status;
    seen->note.text[0] = '\0';
    TRY(run_status_load(run, status, err));
    enum job_end end = JOB_END_NONE;
    if (!run_has_ended(status) && run->slurm_job_id && asks_slurm) {
        struct arena arena = {0};
        end = job_observe(run, seen, &arena);
        arena_release(&arena);
    }
    bool slurm_knows = end != JOB_END_NONE && end != JOB_END_KILLED && end != JOB_END_COMPLETED;
    if (!run_has_ended(status) && end == JOB_END_NONE &&
        !(run->job.submitted && run->slurm_job_id) && presence_is_lost(run, status))
        end = JOB_END_KILLED;
    if (end != JOB_END_NONE) {
        /* It may have recorded its own end since we looked. */
        TRY(run_status_load(run, status, err));
        if (!run_has_ended(status)) {
            status_conclude(run, status, end);
            /* Slurm will forget. A reader who may not write here still gets the answer. */
            struct error unrecorded;
            if (slurm_knows &&
                run_status_end(run, status->state, &status->error, status->cause, &unrecorded) == 0)
                TRY(run_status_load(run, status, err));
        }
    }
    cause_refine(run, status);
    return 0;
}

int run_check_ended(struct run *run, struct error *err)
{
    struct observation seen;
    TRY(run_observe(run, true, &seen, err));
    if (run_has_ended(&seen.status))
        return 0;
    error_set(err, ERROR_USAGE, "run %s is still %s", run->id, run_state_name(seen.status.state));
    return error_hint(err, "`fairway wait` waits for it, and `fairway cancel` stops it");
}
