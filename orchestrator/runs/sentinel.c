#include "orchestrator/runs/sentinel.h"

#include "core/base/clock.h"
#include "core/base/installation.h"
#include "orchestrator/runs/ending.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/runs/plan.h"
#include "orchestrator/runs/presence.h"

enum { LOOK_SECONDS = 20 };

void sentinel_post(const struct run *run, struct process *srun)
{
    const char *node = getenv("SLURMD_NODENAME");
    if (!node || !process_wait(srun, 0))
        return;
    char *program = program_path();
    struct process_options options = {
        .argv = (const char *[]){"srun", "--overlap", "--nodes=1", "--ntasks=1", "--mem=0",
                                 "--mpi=none", "--export=ALL", "--job-name=sentinel", "--exclude",
                                 node, program, "sentinel", run->dir, node, NULL},
        .in = STREAM_NULL,
        .out = STREAM_NULL,
        .err = STREAM_NULL};
    struct error err;
    if (process_start(srun, &options, &err) < 0)
        message_print("nothing will requeue the job if this node fails: %s", err.message);
    free(program);
}

/* Silence alone could be a stalled file system, so Slurm must have dropped the node too. */
static bool node_has_left(const struct run *run, const char *node)
{
    struct arena arena = {0};
    struct slurm_job job;
    struct error unknown;
    bool has_left = run_describe_job(run, &job, &arena, &unknown) == 0 && job.nodes.count > 0;
    for (size_t i = 0; has_left && i < job.nodes.count; i++)
        has_left = strcmp(job.nodes.items[i], node) != 0;
    arena_release(&arena);
    return has_left;
}

static int job_rescue(struct run *run, struct run_status *status, unsigned max_requeues,
                      struct error *err)
{
    uint32_t job_id = (uint32_t)run->slurm_job_id;
    if (status->requeues < max_requeues &&
        run_requeue_note(run, status, JOB_END_NODE_FAILURE, err) == 0 &&
        controller_requeue(job_id, err) == 0)
        return 0;
    run_fail_by(run, JOB_END_NODE_FAILURE, NULL, err);
    return controller_cancel(job_id, err);
}

int sentinel_watch(struct run *run, const char *node, struct error *err)
{
    struct run_status status;
    struct error unreadable;
    do
        clock_sleep(LOOK_SECONDS);
    while (run_status_load(run, &status, &unreadable) < 0 || !presence_is_lost(run, &status) ||
           !node_has_left(run, node));
    if (run_has_ended(&status))
        return controller_cancel((uint32_t)run->slurm_job_id, err);
    struct arena arena = {0};
    struct launch_plan plan;
    int result = launch_plan_get(&plan, run, &arena, err);
    arena_release(&arena);
    return result < 0 ? -1 : job_rescue(run, &status, plan.max_requeues, err);
}
