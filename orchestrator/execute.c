/* The commands that only fairway calls, each on a run's folder. They read no config. */
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/base/installation.h"
#include "mpi_worker/contract.h"
#include "orchestrator/command.h"
#include "orchestrator/local_engine.h"
#include "orchestrator/runs/execute.h"
#include "orchestrator/runs/sentinel.h"

static int execute_run(const struct options *options, struct error *err)
{
    struct run run = {0};
    int result = run_open(&run, option_operand(options, 0), err);
    if (result == 0)
        result = run_execute(&run, err);
    run_close(&run);
    return result;
}

const struct command execute_command = {
    .name = "execute",
    .operands = "RUN_FOLDER",
    .min_operands = 1,
    .max_operands = 1,
    .description = "Carries a recorded run to its end. Job scripts call it.",
    .run = execute_run,
};

/* Returns only on failure. */
static int launcher_become(const struct options *options, struct error *err)
{
    size_t words = options->operands.count - 1;
    const char **argv = memory_new(words + 3, sizeof *argv);
    char *program = helper_path(MPI_PROGRAM_NAME);
    memcpy(argv, options->operands.items + 1, words * sizeof *argv);
    argv[words] = program;
    argv[words + 1] = option_operand(options, 0);
    execvp(argv[0], (char *const *)argv);
    error_system(err, "cannot run %s", argv[0]);
    free(program);
    free(argv);
    return -1;
}

static int attempt_run(const struct options *options, struct error *err)
{
    /* Workers left behind by a killed fairway would hold the tables' locks against the next. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (options->operands.count > 1)
        return launcher_become(options, err);
    struct run run = {0};
    int code = run_open(&run, option_operand(options, 0), err);
    /* The error is in the status, and the parent reports it. */
    if (code == 0 && local_engine_run(&run, run.job.workers, err) < 0)
        code = error_exit_code(err);
    run_close(&run);
    return code;
}

const struct command attempt_command = {
    .name = "attempt",
    .operands = "RUN_FOLDER [LAUNCHER...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .description = "Makes one attempt at a recorded run, for as long as its caller lives: on MPI "
                   "ranks if given their launcher, else on threads.",
    .run = attempt_run,
};

static int sentinel_run(const struct options *options, struct error *err)
{
    struct run run = {0};
    int result = run_open(&run, option_operand(options, 0), err);
    if (result == 0)
        result = sentinel_watch(&run, option_operand(options, 1), err);
    run_close(&run);
    return result;
}

const struct command sentinel_command = {
    .name = "sentinel",
    .operands = "RUN_FOLDER NODE",
    .min_operands = 2,
    .max_operands = 2,
    .description = "Requeues a run's Slurm job if NODE, which runs its script, fails.",
    .run = sentinel_run,
};
