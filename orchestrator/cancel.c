#include "orchestrator/command.h"
#include "orchestrator/runs/follow.h"
#include "orchestrator/runs/presence.h"

enum { STOP_SECONDS = 60 };

static int run_cancel(struct run *run, struct error *err)
{
    struct observation seen;
    TRY(run_observe(run, true, &seen, err));
    if (run_has_ended(&seen.status)) {
        message_print("run %s has already ended: %s", run->id, run_state_name(seen.status.state));
        return 0;
    }
    TRY(run_request_cancel(run, err));
    /* A job of the user's own goes on with the rest of its script. */
    if (run->job.submitted && run->slurm_job_id &&
        controller_cancel((uint32_t)run->slurm_job_id, err) < 0)
        return error_prefix(err, "run %s will stop by itself, but its job is not cancelled",
                            run->id);
    TRY(run_await(run, (struct follow){.timeout = STOP_SECONDS}, &seen, err));
    if (seen.status.state == RUN_CANCELLED)
        message_print("run %s is cancelled; its finished work is kept", run->id);
    else
        message_print("run %s ended first: %s", run->id, run_state_name(seen.status.state));
    return 0;
}

static int cancel_run(const struct options *options, struct error *err)
{
    struct run run;
    int result = run_find_named(&run, options, err);
    if (result == 0)
        result = run_cancel(&run, err);
    run_close(&run);
    return result;
}

const struct command cancel_command = {
    .name = "cancel",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "stop a run, keeping its finished work",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "It returns once the run has stopped. The command that started the run goes on "
                   "from there when given again.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_END},
    .examples = (const struct example[]){{"cancel 4217", "stop Slurm job 4217"}, {0}},
    .run = cancel_run,
};
