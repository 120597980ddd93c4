#include "core/base/file.h"
#include "core/ingest/query/layer.h"
#include "core/ingest/query/summary_job.h"
#include "core/write/outlet.h"
#include "orchestrator/command.h"
#include "orchestrator/launch.h"

#include <stdlib.h>

static int deliver(const struct run *run, const char *destination, struct error *err)
{
    char *path = run_path(run, SUMMARY_JOB_RESULT);
    struct outlet outlet;
    int result = -1;
    if (outlet_open(&outlet, destination, err) == 0 &&
        file_load(path, SIZE_MAX - 1, &outlet.pending, err) == 0)
        result = outlet_finish(&outlet, err);
    outlet_close(&outlet);
    free(path);
    return result;
}

static int start(const struct options *options, const struct config *config,
                 struct print_target target, struct error *err)
{
    for (size_t i = 0; i < config->table_count; i++)
        TRY(sql_check_format(config->tables[i].name, config->tables[i].output.format, err));
    TRY(sql_check_available("summarize", err));
    struct buffer spec = {0};
    summary_spec_put(&spec, config->tables, config->table_count, target.format);
    struct launch request = {.kind = summary_job_kind.name,
                             .spec = buffer_bytes(&spec),
                             .options = options,
                             .config = config,
                             .command = summarize_command.name,
                             .wait = LAUNCH_WAIT};
    struct run run;
    int result = launch(&request, &run, err);
    if (result == 0 && request.finished)
        result = deliver(&run, target.path, err);
    run_close(&run);
    buffer_release(&spec);
    return result;
}

static int summarize(const struct options *options, struct error *err)
{
    struct print_target target;
    TRY(print_target_choose(&target, option_text(options, OPTION_FORMAT),
                            option_text(options, OPTION_OUTPUT), err));
    struct config *config = options_load_config(options, NEED_TABLES, err);
    int result = config ? start(options, config, target, err) : -1;
    config_destroy(config);
    return result;
}

const struct command summarize_command = {
    .name = "summarize",
    .summary = "print each column's type, nulls, distinct count, range and mean",
    .description = "Reads all of each table, after its transformation if it has one. The counts "
                   "are exact. It runs on one node, and spills to the project's temp folder when "
                   "memory is short.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, OPTION_FORMAT, OPTION_OUTPUT,
                                        OPTION_WORKERS, OPTION_SLURM, SIZING_OPTIONS, OPTION_END},
    .examples =
        (const struct example[]){
            {"summarize --table visits", "show one table's columns"},
            {"summarize --slurm -o summary.md", "do it on the cluster, and save it as Markdown"},
            {0},
        },
    .run = summarize,
};
