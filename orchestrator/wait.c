#include "orchestrator/command.h"
#include "orchestrator/runs/follow.h"

static int wait_run(const struct options *options, struct error *err)
{
    struct follow follow = {.log = stderr,
                            .timeout = (double)option_number(options, OPTION_WAIT_TIMEOUT, 0)};
    struct run run;
    int result = run_find_named(&run, options, err);
    if (result == 0 && (result = run_follow(&run, follow, err)) == 0)
        message_print("run %s succeeded", run.id);
    run_close(&run);
    return result;
}

const struct command wait_command = {
    .name = "wait",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "wait for a run to end, and exit with its code",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "It waits through requeues, and shows what the run prints meanwhile. "
                   "Interrupting it leaves the run going.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_WAIT_TIMEOUT, OPTION_END},
    .examples =
        (const struct example[]){{"wait && ./analyse", "go on if the latest run succeeds"}, {0}},
    .run = wait_run,
};
