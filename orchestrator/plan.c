#include "orchestrator/advice/advice.h"
#include "orchestrator/command.h"

static int plan_run(const struct options *options, struct error *err)
{
    struct config *config = options_load_config(options, NEED_TABLES, err);
    if (!config)
        return -1;
    struct advice advice;
    int result = advice_make(&advice, config, options, err);
    if (result == 0)
        (option_given(options, OPTION_JSON) ? advice_print_json : advice_print)(&advice);
    advice_release(&advice);
    config_destroy(config);
    return result;
}

const struct command plan_command = {
    .name = "plan",
    .summary = "predict a run's time and memory, and recommend an allocation",
    .description =
        "Ingests a small sample of each table in a scratch folder, and plays the whole job through "
        "the scheduler on allocations of several sizes. It changes no table, and needs no Slurm.\n"
        "A size that you give as a flag holds for every allocation. --workers is for the row of "
        "this machine.",
    .options =
        (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, OPTION_JSON, OPTION_TIMES_INPUT,
                                 ENGINE_OPTIONS, SIZING_OPTIONS, OPTION_END},
    .examples =
        (const struct example[]){
            {"plan", "compare allocations in the default partition"},
            {"plan --times 40 --partition day", "for 40 times the input that has arrived so far"},
            {0},
        },
    .run = plan_run,
};
