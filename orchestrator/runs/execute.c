#include "orchestrator/runs/execute.h"

#include <jansson.h>
#include <stdio.h>

#include "mpi_worker/contract.h"
#include "orchestrator/local_engine.h"
#include "orchestrator/runs/ending.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/runs/presence.h"
#include "orchestrator/runs/sentinel.h"
#include "orchestrator/runs/step.h"

/* With pauses that double, these outlast the five minutes that Slurm takes to see a dead node. */
enum { MOST_FALSE_STARTS = 8, RELAUNCH = 1 };

struct execution {
    struct step step;
    uint64_t saved_at_start;          /* of this start of the job */
    unsigned fruitless, false_starts; /* steps in a row that saved nothing, or never started */
    struct process sentinel;
    struct arena arena;
};

static int requeue_report(const struct execution *execution, const char *why, struct error *err)
{
    return error_set(err, ERROR_INTERRUPTED,
                     "%s: the work is saved, and the job is requeued (%u of at most %u times)", why,
                     execution->step.status.requeues, execution->step.plan->max_requeues);
}

/* For a job that is about to lose its allocation. */
static int requeue_or_fail(struct execution *execution, enum job_end end, struct error *err)
{
    struct step *step = &execution->step;
    const char *obstacle = NULL;
    if (!step->run->job.submitted)
        obstacle = "the work is saved, but fairway requeues only the jobs that it submitted";
    else if (step->allocation.restarts >= step->plan->max_requeues)
        obstacle = arena_format(&execution->arena, "the job has used its max_requeues of %u",
                                step->plan->max_requeues);
    else if (step->status.tasks_saved <= execution->saved_at_start)
        obstacle = "no task finished in the job's time, so it is not requeued";
    if (obstacle)
        return run_fail_by(step->run, end, obstacle, err);
    /* First, since Slurm ends a job as it requeues it. */
    TRY(run_requeue_note(step->run, &step->status, end, err));
    if (controller_requeue(step->allocation.job_id, err) == 0)
        return requeue_report(execution, job_end_cause(end), err);
    obstacle = arena_format(&execution->arena, "the job cannot be requeued: %s", err->message);
    return run_fail_by(step->run, end, obstacle, err);
}

/* Nodes leave a job when they fail or are given back. Returns whether any has failed. */
static bool allocation_update(struct execution *execution, const struct slurm_job *job)
{
    struct allocation *allocation = &execution->step.allocation;
    if (!job->state || job->nodes.count == 0 || job->nodes.count >= allocation->nodes)
        return false;
    bool has_failed = job->nodes.count + execution->step.nodes_given_back < allocation->nodes;
    allocation->cpus = MIN(job->cpus, allocation->cpus * job->nodes.count / allocation->nodes);
    allocation->nodes = job->nodes.count;
    allocation->node_list = node_list_without(job->nodes, "", &execution->arena);
    return has_failed;
}

static int false_start_judge(struct execution *execution, bool lost_nodes, struct error *err)
{
    struct step *step = &execution->step;
    /* Once the launcher has been seen to work, the likely cause is a node that has just died. */
    if (lost_nodes || (step->status.attempts > 0 && step->allocation.nodes > 1 &&
                       ++execution->false_starts <= MOST_FALSE_STARTS)) {
        step_pause(step, lost_nodes ? 0 : 1 << execution->false_starts);
        return RELAUNCH;
    }
    error_set(err, ERROR_FAILED, "the workers did not start: their launcher %s",
              process_exit_text(step->exit).text);
    error_hint(err, "its own words are above or in `fairway logs`; slurm.launcher in the config "
                    "chooses another, such as [srun, --mpi=pmix_v4] or [mpirun]");
    return run_fail(step->run, RUN_FAILED, CAUSE_NOT_STARTED, err);
}

static int death_judge(struct execution *execution, uint64_t saved_before, bool lost_nodes,
                       struct error *err)
{
    struct step *step = &execution->step;
    execution->false_starts = 0;
    execution->fruitless = step->status.tasks_saved > saved_before ? 0 : execution->fruitless + 1;
    enum job_end end = lost_nodes ? JOB_END_NODE_FAILURE : JOB_END_KILLED;
    if (execution->fruitless > RELAUNCHES_WITHOUT_PROGRESS)
        return run_fail_by(step->run, end, "the workers keep dying before any task finishes", err);
    message_print("the workers died before the end (%s); starting them again from the journal",
                  job_end_cause(end));
    run_event(step->run, "relaunched",
              json_pack("{sssI}", "cause", job_end_cause(end), "nodes",
                        (json_int_t)step->allocation.nodes));
    return RELAUNCH;
}

/* Why the run must stop, where Slurm has not ended its job. */
static enum job_end stop_reason(const struct step *step, const struct slurm_job *job)
{
    /* A warning may go to the ranks alone; SIGTERM to a rank alone is one more way to kill it. */
    bool ranks_warned = step->started && step->status.attempt == ATTEMPT_INTERRUPTED &&
                        step->status.signal == SIGUSR1;
    if (job->preempted)
        return JOB_END_PREEMPTED;
    if (step->signal == SIGUSR1 || (!step->signal && ranks_warned))
        return step->allocation.job_id ? JOB_END_TIME_LIMIT : JOB_END_CANCELLED;
    return step->signal ? JOB_END_CANCELLED : JOB_END_NONE;
}

/* Ends the run, or returns RELAUNCH. */
static int attempt_judge(struct execution *execution, uint64_t saved_before, struct error *err)
{
    struct step *step = &execution->step;
    if (step->started && step->status.attempt == ATTEMPT_SUCCEEDED)
        return run_succeed(step->run);
    if (step->started && step->status.attempt == ATTEMPT_FAILED) {
        *err = step->status.error;
        return run_fail(step->run, RUN_FAILED, NULL, err);
    }
    if (run_is_cancelled(step->run))
        return run_fail_by(step->run, JOB_END_CANCELLED, NULL, err);

    struct slurm_job job = {0};
    if (step->allocation.job_id && run_describe_job(step->run, &job, &execution->arena, err) < 0)
        message_print("%s", err->message);
    if (job.state && strcmp(job.state, "PENDING") == 0 && step->run->job.submitted) {
        TRY(run_requeue_note(step->run, &step->status, JOB_END_PREEMPTED, err));
        return requeue_report(execution, "Slurm took the allocation back", err);
    }
    enum job_end end = job.state ? job_end_of_state(job.state) : JOB_END_NONE;
    if (!job.state && step->signal == SIGTERM)
        end = run_last_words(step->run);
    if (end == JOB_END_NONE)
        end = stop_reason(step, &job);
    if (end == JOB_END_TIME_LIMIT || end == JOB_END_PREEMPTED)
        return requeue_or_fail(execution, end, err);
    if (end != JOB_END_NONE)
        return run_fail_by(step->run, end, NULL, err);
    bool lost_nodes = allocation_update(execution, &job);
    return step->started ? death_judge(execution, saved_before, lost_nodes, err)
                         : false_start_judge(execution, lost_nodes, err);
}

static int steps_supervise(struct execution *execution, struct error *err)
{
    struct step *step = &execution->step;
    sigset_t signals = step_signals();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    int result = RELAUNCH;
    while (result == RELAUNCH) {
        uint64_t saved_before = step->status.tasks_saved;
        if (step->run->job.submitted && step->allocation.nodes > 1)
            sentinel_post(step->run, &execution->sentinel);
        if (!step->signal && step_run(step, err) < 0)
            result = run_fail(step->run, RUN_FAILED, NULL, err);
        else
            result = attempt_judge(execution, saved_before, err);
    }
    /* After a failure they stay blocked: Slurm's SIGTERM must not cut off the error's report. */
    if (result == 0)
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

/* Threads of this process: the quickest start, for a run that nothing would relaunch. */
static int threads_run(struct execution *execution, struct error *err)
{
    struct step *step = &execution->step;
    if (step->allocation.nodes > 1)
        message_print("using one of the job's %zu nodes; --engine mpi uses them all",
                      step->allocation.nodes);
    if (local_engine_run(step->run, step->run->job.workers, err) == 0)
        return run_succeed(step->run);
    if (err->kind != ERROR_INTERRUPTED)
        return run_fail(step->run, RUN_FAILED, NULL, err);
    TRY(run_status_load(step->run, &step->status, err));
    step->signal = step->status.signal ? step->status.signal : SIGTERM;
    return attempt_judge(execution, 0, err);
}

static int execution_begin(struct execution *execution, struct error *err)
{
    struct step *step = &execution->step;
    struct run *run = step->run;
    if (step->allocation.job_id && run->slurm_job_id != step->allocation.job_id)
        TRY(run_set_slurm_job(run, step->allocation.job_id, err));
    execution->saved_at_start = step->status.tasks_saved;
    step->status.state = RUN_RUNNING;
    step->status.cause[0] = '\0';
    step->status.requeues = run->job.submitted ? step->allocation.restarts : 0;
    TRY(run_status_save(run, &step->status, err));

    if (run_is_cancelled(run))
        return run_fail_by(run, JOB_END_CANCELLED, NULL, err);
    /* Slurm requeues a job by itself too, as when the node that runs its script fails. */
    if (step->status.requeues > step->plan->max_requeues) {
        error_set(err, ERROR_FAILED, "the job was requeued more often than its max_requeues of %u",
                  step->plan->max_requeues);
        error_hint(err, "%s", job_end_advice(JOB_END_KILLED));
        return run_fail(run, RUN_FAILED, "requeue limit", err);
    }
    if (step_check_engine(step->plan->engine, err) < 0)
        return run_fail(run, RUN_FAILED, CAUSE_NOT_STARTED, err);
    if (step->plan->engine == ENGINE_LOCAL && !run->job.submitted)
        return threads_run(execution, err);
    return steps_supervise(execution, err);
}

int run_execute(struct run *run, struct error *err)
{
    struct launch_plan plan;
    struct execution execution = {
        .step = {.run = run, .plan = &plan, .allocation = allocation_current()}};
    struct run_status *status = &execution.step.status;
    struct presence *presence = NULL;
    int result = -1;
    if (launch_plan_get(&plan, run, &execution.arena, err) < 0 ||
        run_status_load(run, status, err) < 0)
        goto done;
    if (status->state == RUN_SUCCEEDED)
        result = 0;
    else if ((presence = presence_start(run, status, err)))
        result = execution_begin(&execution, err);
done:
    process_release(&execution.sentinel);
    presence_stop(presence);
    arena_release(&execution.arena);
    return result;
}
