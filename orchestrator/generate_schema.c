#include "core/ingest/schema_job.h"
#include "orchestrator/command.h"
#include "orchestrator/launch.h"

static int print_result(const struct run *run, struct error *err)
{
    char *path = run_path(run, SCHEMA_JOB_RESULT);
    struct buffer text = {0};
    int result = file_load(path, SIZE_MAX - 1, &text, err);
    if (result == 0)
        fputs(buffer_string(&text), stdout);
    buffer_release(&text);
    free(path);
    return result;
}

static int generate_schema(const struct options *options, struct error *err)
{
    struct config *config = options_load_config(options, NEED_TABLES, err);
    if (!config)
        return -1;
    struct buffer spec = {0};
    schema_spec_put(&spec, config->tables, config->table_count);
    struct launch request = {.kind = schema_job_kind.name,
                             .spec = buffer_bytes(&spec),
                             .options = options,
                             .config = config,
                             .command = generate_schema_command.name,
                             .wait = LAUNCH_WAIT};
    struct run run;
    int result = launch(&request, &run, err);
    if (result == 0 && request.finished)
        result = print_result(&run, err);
    run_close(&run);
    buffer_release(&spec);
    config_destroy(config);
    return result;
}

const struct command generate_schema_command = {
    .name = "generate-schema",
    .summary = "print a table's schema, inferred from all of its input",
    .description = "Reads every value of every input file on all workers, and prints the narrowest "
                   "types that hold them as YAML. Save it, edit it, and name the file under the "
                   "table's `schema:`. Any schema that the table has now is ignored.\n"
                   "Several tables give one YAML document each.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, ENGINE_OPTIONS, OPTION_SLURM,
                                        SIZING_OPTIONS, OPTION_END},
    .examples =
        (const struct example[]){
            {"generate-schema --table visits > config/visits_schema.yaml",
             "save one table's schema"},
            {"generate-schema --with-spark --slurm",
             "scan on the cluster, and wait for the result"},
            {0},
        },
    .run = generate_schema,
};
