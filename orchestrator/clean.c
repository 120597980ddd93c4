#include <errno.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/map/map_job.h"
#include "core/map/spec.h"
#include "core/map/work.h"
#include "orchestrator/command.h"
#include "orchestrator/runs/observe.h"

enum { DEFAULT_DAYS = 30, DAY = 86400 };

struct cleaning {
    const char *project_dir;
    bool is_dry;
    size_t removed, kept_for_results;
    struct arena arena;
};

/* *work is the folder of a map or apply run's results, or NULL if it has none. */
static int work_locate(struct cleaning *cleaning, const struct run *run, struct map_spec *spec,
                       const char **work, struct error *err)
{
    *work = NULL;
    if (strcmp(run->job.kind, map_job_kind.name) != 0 &&
        strcmp(run->job.kind, apply_job_kind.name) != 0)
        return 0;
    TRY(map_spec_get(spec, run->job.spec, &cleaning->arena, err));
    const char *path = work_path(&cleaning->arena, run->project_dir, spec->work);
    if (access(path, F_OK) == 0 || errno != ENOENT)
        *work = path;
    return 0;
}

static int run_remove(struct cleaning *cleaning, const struct run *run, struct error *err)
{
    if (!cleaning->is_dry)
        TRY(folder_remove(run->dir, err));
    cleaning->removed++;
    puts(run->id);
    return 0;
}

static int old_run_remove(struct cleaning *cleaning, struct run *run, double before,
                          struct error *err)
{
    struct observation seen;
    struct map_spec spec;
    const char *work;
    TRY(run_observe(run, true, &seen, err));
    if (!run_has_ended(&seen.status) || MAX(seen.status.ended, seen.status.updated) > before)
        return 0;
    TRY(work_locate(cleaning, run, &spec, &work, err));
    cleaning->kept_for_results += work != NULL;
    return work ? 0 : run_remove(cleaning, run, err);
}

/* The latest run stays, for the commands that take it by default. So does any that is in doubt. */
static int old_runs_remove(struct cleaning *cleaning, uint64_t days, struct error *err)
{
    struct string_list dirs;
    TRY(run_list(cleaning->project_dir, &cleaning->arena, &dirs, err));
    double before = clock_unix() - (double)days * DAY;
    size_t failures = 0;
    for (size_t i = 0; i + 1 < dirs.count; i++) {
        struct run run;
        if (run_open(&run, dirs.items[i], err) < 0 ||
            old_run_remove(cleaning, &run, before, err) < 0) {
            message_print("%s", err->message);
            failures++;
        }
        run_close(&run);
    }
    if (!failures)
        return 0;
    return error_set(err, ERROR_FAILED, "%zu run%s could not be cleaned", failures,
                     plural(failures));
}

/* Removes, or else checks the end of, those of `ids` that exist, but for `named`. */
static int others_visit(struct cleaning *cleaning, struct string_list ids, const struct run *named,
                        bool removes, struct error *err)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < ids.count; i++) {
        struct run run = {0};
        if (strcmp(ids.items[i], named->id) == 0)
            continue;
        if (run_find(&run, cleaning->project_dir, ids.items[i], err) == 0)
            result = removes ? run_remove(cleaning, &run, err) : run_check_ended(&run, err);
        else if (err->kind != ERROR_USAGE)
            result = -1;
        run_close(&run);
    }
    return result;
}

/* Runs that resumed or retried each other share their results, and so go together. */
static int named_run_remove(struct cleaning *cleaning, struct run *run, struct error *err)
{
    struct map_spec spec;
    const char *work;
    TRY(run_check_ended(run, err));
    TRY(work_locate(cleaning, run, &spec, &work, err));
    struct string_list sharers = work ? work_runs(&cleaning->arena, work) : (struct string_list){0};
    TRY(others_visit(cleaning, sharers, run, false, err));
    if (work && !cleaning->is_dry) {
        work_withdraw(work, spec.identity);
        TRY(folder_remove(work, err));
    }
    TRY(others_visit(cleaning, sharers, run, true, err));
    return run_remove(cleaning, run, err);
}

static int runs_remove(struct cleaning *cleaning, const struct options *options, struct error *err)
{
    if (!options->operands.count)
        return old_runs_remove(cleaning, option_number(options, OPTION_DAYS, DEFAULT_DAYS), err);
    if (option_given(options, OPTION_DAYS))
        return error_set(err, ERROR_USAGE, "give a run or --days, not both");
    struct run run;
    int result = run_find(&run, cleaning->project_dir, option_operand(options, 0), err);
    if (result == 0)
        result = named_run_remove(cleaning, &run, err);
    run_close(&run);
    return result;
}

static int clean_run(const struct options *options, struct error *err)
{
    struct config *config = options_load_config(options, NEED_FOLDER, err);
    if (!config)
        return -1;
    struct cleaning cleaning = {.project_dir = config->project_dir,
                                .is_dry = option_given(options, OPTION_DRY_RUN)};
    int result = runs_remove(&cleaning, options, err);
    if (result == 0)
        message_print("%s %zu run%s", cleaning.is_dry ? "would remove" : "removed",
                      cleaning.removed, plural(cleaning.removed));
    if (cleaning.kept_for_results)
        message_print("kept %zu old run%s of map or apply: `fairway clean RUN` removes one, with "
                      "its results",
                      cleaning.kept_for_results, plural(cleaning.kept_for_results));
    arena_release(&cleaning.arena);
    config_destroy(config);
    return result;
}

const struct command clean_command = {
    .name = "clean",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "remove the records of old runs",
    .description =
        "Removes the runs in .fairway/runs that ended over 30 days ago, and prints their ids. It "
        "keeps the latest run, and every run of map or apply that has results. Tables, logs and "
        "the saved work of an interrupted ingest are never touched.\n"
        "With RUN, it removes that run whatever its age, along with its results and the runs that "
        "share them. A run that is pending or running is never removed.",
    .options = (const enum option_id[]){OPTION_DAYS, OPTION_DRY_RUN, OPTION_CONFIG, OPTION_END},
    .examples = (const struct example[]){{"clean --days 7 --dry-run", "list what would go"},
                                         {"clean 4217", "remove one run, and its results"},
                                         {0}},
    .run = clean_run,
};
