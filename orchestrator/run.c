#include "core/ingest/ingest.h"
#include "orchestrator/advice/advice.h"
#include "orchestrator/command.h"
#include "orchestrator/launch.h"

static void mention_idle_keys(struct string_list keys)
{
    struct buffer names = {0};
    for (size_t i = 0; i < keys.count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", keys.items[i]);
    if (keys.count)
        message_print("config keys that have no effect: %s", buffer_string(&names));
    buffer_release(&names);
}

int ingest_start(const struct options *options, bool submit, struct error *err)
{
    struct config *config = options_load_config(options, NEED_TABLES, err);
    if (!config)
        return -1;
    mention_idle_keys(config->idle_keys);

    struct buffer spec = {0};
    ingest_spec_put(&spec, config->tables, config->table_count,
                    (struct ingest_flags){.force = option_given(options, OPTION_FORCE),
                                          .prune = option_given(options, OPTION_PRUNE),
                                          .dry_run = option_given(options, OPTION_DRY_RUN)});
    struct launch request = {.kind = "ingest",
                             .spec = buffer_bytes(&spec),
                             .options = options,
                             .config = config,
                             .submit = submit};
    struct run run = {0};
    bool sizes_itself = option_given(options, OPTION_AUTO_SIZE) && launch_submits(&request);
    int status = sizes_itself ? advice_take(config, options, err) : 0;
    if (status == 0)
        status = launch(&request, &run, err);
    run_close(&run);
    buffer_release(&spec);
    config_destroy(config);
    return status;
}

static int run_here(const struct options *options, struct error *err)
{
    return ingest_start(options, false, err);
}

const struct command run_command = {
    .name = "run",
    .summary = "ingest the project's tables here",
    .description =
        "Brings each table up to date with its inputs. It reads only what is new or changed, and "
        "goes on where an interrupted run stopped. A table is replaced only once it is whole and "
        "has "
        "passed its validations.\n"
        "The MPI engine uses srun inside a Slurm allocation, and mpirun outside one. With --slurm, "
        "this is `fairway submit`, and the sizing options apply.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, OPTION_DRY_RUN, OPTION_FORCE,
                                        OPTION_PRUNE, ENGINE_OPTIONS, OPTION_SLURM, OPTION_WAIT,
                                        OPTION_AUTO_SIZE, SIZING_OPTIONS, OPTION_END},
    .examples =
        (const struct example[]){
            {"run", "ingest every table"},
            {"run --table visits --dry-run",
             "show one table's files, columns, types and partitions"},
            {"run --engine mpi", "use all of the allocation, from your own sbatch script"},
            {0},
        },
    .run = run_here,
};
