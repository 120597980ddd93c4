#include "orchestrator/command.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/tasks/start.h"

static int results_run(const struct options *options, struct error *err)
{
    struct showing showing;
    TRY(showing_choose(&showing, options, err));
    struct run run;
    struct results results = {0};
    bool failed = run_find_named(&run, options, err) < 0 || results_open(&results, &run, err) < 0 ||
                  showing_print(&showing, &results, err) < 0 || results_check(&results, err) < 0;
    results_close(&results);
    run_close(&run);
    return failed ? -1 : 0;
}

const struct command results_command = {
    .name = "results",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "print the values, times, errors or logs of a map or apply run",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "It prints what there is so far, with what retries have added. If a task has "
                   "failed or not yet run, the exit code is 1, and the first error by input order "
                   "goes to stderr with its traceback.",
    .options = (const enum option_id[]){SHOW_OPTIONS, OPTION_CONFIG, OPTION_END},
    .examples =
        (const struct example[]){
            {"results --output values.parquet", "the latest run's values"},
            {"results 4217 --show tasks --format csv", "each task's time and error"},
            {"results --show summary", "wall time against CPU time"},
            {0},
        },
    .run = results_run,
};
