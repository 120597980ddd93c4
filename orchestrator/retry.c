#include "core/map/work.h"
#include "orchestrator/command.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/tasks/start.h"

static int idleness_check(const struct run *named, const char *latest, struct error *err)
{
    struct run run;
    int result = run_find(&run, named->project_dir, latest, err);
    if (result == 0)
        result = run_check_ended(&run, err);
    run_close(&run);
    return result;
}

/* The earlier run's options, with those given now laid over them. */
static int options_merge(struct options *merged, const struct options *given,
                         const struct map_spec *spec, struct error *err)
{
    static const enum option_id kept[] = {KEPT_OPTIONS, OPTION_END};
    static const enum option_id place[] = {PLACE_OPTIONS};
    TRY(options_parse(merged, kept, spec->launch_words, err));
    for (size_t i = 0; option_given(given, OPTION_ENGINE) && i < COUNT_OF(place); i++)
        merged->values[place[i]].count = 0;
    if (option_given(given, OPTION_MEM) || option_given(given, OPTION_MEM_PER_CPU))
        merged->values[OPTION_MEM].count = merged->values[OPTION_MEM_PER_CPU].count = 0;
    if (option_given(given, OPTION_MAX_WORKERS) && spec->apply)
        return error_set(err, ERROR_USAGE, "a run of apply takes --parallel, not --max-workers");
    if ((option_given(given, OPTION_PARALLEL) || option_given(given, OPTION_SERVICE)) &&
        !spec->apply)
        return error_set(err, ERROR_USAGE, "a run of map takes --max-workers, and no level");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (option_given(given, id)) {
            merged->values[id] = given->values[id];
            merged->numbers[id] = given->numbers[id];
        }
    }
    merged->operands = given->operands;
    return 0;
}

/* Mending the function is the usual reason for a retry. */
static int function_refresh(struct start *start, struct error *err)
{
    struct user_function *function = &start->spec.function;
    struct bytes before = function->source;
    if (!function->name)
        return 0;
    TRY(user_function_read(function, &start->config->arena, err));
    if (!bytes_equal(before, function->source)) {
        message_print("%s has changed: the tasks that succeeded keep their earlier results",
                      function->path);
        work_withdraw(start->work, start->spec.identity);
    }
    return 0;
}

static int retry_start(const struct results *results, const struct options *options,
                       struct error *err)
{
    struct options merged;
    struct start start = {retry_command.name, &merged, .spec = results->spec,
                          .work = results->work};
    bool failed = options_merge(&merged, options, &results->spec, err) < 0 ||
                  !(start.config = options_load_config(&merged, NEED_SETTINGS, err)) ||
                  function_refresh(&start, err) < 0 || start_run(&start, err) < 0;
    start_release(&start);
    options_release(&merged);
    return failed ? -1 : 0;
}

static int retry_run(const struct options *options, struct error *err)
{
    struct run run;
    struct results results = {0};
    bool failed = run_find_named(&run, options, err) < 0 || results_open(&results, &run, err) < 0 ||
                  idleness_check(&run, results.latest_run, err) < 0 ||
                  retry_start(&results, options, err) < 0;
    results_close(&results);
    run_close(&run);
    return failed ? -1 : 0;
}

const struct command retry_command = {
    .name = "retry",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "run again the tasks of a map or apply run that failed",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "Tasks that never ran are run too, and earlier logs are kept. The function's "
                   "file is read again.\n"
                   "It runs where RUN did, with any options given here laid over RUN's. --engine "
                   "sets aside RUN's Slurm options.",
    .options = (const enum option_id[]){LIMIT_OPTIONS, OPTION_MAX_WORKERS, OPTION_PARALLEL,
                                        OPTION_SERVICE, OPTION_NO_COLLECT, SHOW_OPTIONS,
                                        OPTION_CONFIG, PLACE_OPTIONS, OPTION_END},
    .examples = (const struct example[]){{"retry --timeout 600", "give slow tasks longer"},
                                         {"retry 4217 --mem 64G", "in a job with more memory"},
                                         {0}},
    .run = retry_run,
};
