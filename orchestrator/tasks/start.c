#include "orchestrator/tasks/start.h"

#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "core/map/map_job.h"
#include "core/map/work.h"
#include "core/write/outlet.h"
#include "orchestrator/launch.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/tasks/service.h"

enum { DEFAULT_MAX_RETRY = 2, MOST_RETRIES = 100 };

int showing_choose(struct showing *showing, const struct options *options, struct error *err)
{
    const char *view = option_text(options, OPTION_SHOW);
    showing->names_format = option_given(options, OPTION_FORMAT);
    TRY(view_parse(view ? view : "values", &showing->view, err));
    return print_target_choose(&showing->target, option_text(options, OPTION_FORMAT),
                               option_text(options, OPTION_OUTPUT), err);
}

int showing_print(const struct showing *showing, struct results *results, struct error *err)
{
    if (showing->view == VIEW_VALUES && !results->spec.apply && !showing->names_format &&
        showing->target.format == PRINT_TABLE)
        return plain_print_values(results, showing->target.path, err);
    return view_print(results, showing->view, showing->target, err);
}

static int params_gather(json_t *params, const struct options *options, struct error *err)
{
    struct string_list objects = options->values[OPTION_PARAMS];
    for (size_t i = 0; i < objects.count; i++) {
        json_error_t mistake;
        const char *text = objects.items[i];
        json_t *object = *text == '@' ? json_load_file(text + 1, JSON_ALLOW_NUL, &mistake)
                                      : json_loads(text, JSON_ALLOW_NUL, &mistake);
        if (json_object_update_new(params, object) < 0)
            return error_set(err, ERROR_USAGE, "--params: expected a JSON object: %s",
                             object ? "this is an array" : mistake.text);
    }
    struct string_list pairs = options->values[OPTION_PARAM];
    for (size_t i = 0; i < pairs.count; i++) {
        const char *pair = pairs.items[i];
        const char *text = strchrnul(pair, '=');
        json_t *value = *text ? json_loads(text + 1, JSON_DECODE_ANY, NULL) : NULL;
        if (!*text || json_object_setn_new(params, pair, (size_t)(text - pair),
                                           value ? value : json_string(text + 1)) < 0)
            return error_set(err, ERROR_USAGE, "--param: expected NAME=VALUE in UTF-8, not %s",
                             quoted_text(bytes_of(pair)).text);
    }
    return 0;
}

static int function_choose(struct start *start, struct error *err)
{
    struct user_function *function = &start->spec.function;
    const char *udf = option_text(start->options, OPTION_UDF);
    json_t *params = json_object();
    int result = params_gather(params, start->options, err);
    if (result == 0 && udf)
        result = user_function_load(function, udf, start->spec.folder, &start->config->arena, err);
    if (result == 0 && json_object_size(params)) {
        char *text = json_dumps(params, JSON_ENSURE_ASCII);
        function->params = arena_format(&start->config->arena, "%s", text);
        free(text);
        if (!udf)
            result = error_set(err, ERROR_USAGE, "parameters are for a function, not a command");
    }
    json_decref(params);
    return result;
}

int start_draft(struct start *start, struct error *err)
{
    struct arena *arena = &start->config->arena;
    char *here = getcwd(NULL, 0);
    if (!here)
        return error_system(err, "cannot find the current folder");
    start->spec.folder = arena_format(arena, "%s", here);
    free(here);
    TRY(function_choose(start, err));
    /* A pickle comes in a file of a new name each time. */
    struct user_function function = start->spec.function;
    function.path = function.name ? function.path : NULL;
    user_function_put(&start->identity, &function);
    wire_put_string(&start->identity, start->spec.folder);
    start->work = work_create(arena, start->config->project_dir, err);
    start->is_draft = start->work;
    return start->work ? 0 : -1;
}

static int limits_choose(struct map_spec *spec, const struct options *options, struct error *err)
{
    uint64_t retries = option_number(options, OPTION_MAX_RETRY, DEFAULT_MAX_RETRY);
    if (retries > MOST_RETRIES)
        return error_set(err, ERROR_USAGE, "--max-retry may be at most %d", MOST_RETRIES);
    spec->max_retry = (unsigned)retries;
    const char *text = option_text(options, OPTION_TASK_TIMEOUT);
    char *end;
    spec->timeout = text ? strtod(text, &end) : 0;
    if (text && (*end || !isfinite(spec->timeout) || spec->timeout <= 0))
        return error_set(err, ERROR_USAGE, "--timeout: expected seconds above 0, not %s",
                         quoted_text(bytes_of(text)).text);
    return 0;
}

static struct string_list words_keep(const struct options *options, struct arena *arena)
{
    static const enum option_id kept[] = {KEPT_OPTIONS};
    size_t most = COUNT_OF(kept) + options->values[OPTION_SLURM_ARG].count;
    struct string_list words = {arena_new(arena, most, sizeof *words.items), 0};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const struct option_spec *option = &option_table[kept[i]];
        struct string_list values = options->values[kept[i]];
        size_t first = kept[i] == OPTION_SLURM_ARG || !values.count ? 0 : values.count - 1;
        for (size_t at = first; at < values.count; at++)
            words.items[words.count++] = arena_format(arena, "--%s%s%s", option->name,
                                                      option->value ? "=" : "", values.items[at]);
    }
    return words;
}

/* A run that still goes on keeps its work to itself. */
static void draft_resume(struct start *start)
{
    struct arena *arena = &start->config->arena;
    const char *offered = work_find_offer(arena, start->work, start->spec.identity);
    struct string_list runs = offered ? work_runs(arena, offered) : (struct string_list){0};
    struct run run = {0};
    struct observation seen;
    struct error unknown;
    if (runs.count &&
        run_find(&run, start->config->project_dir, runs.items[runs.count - 1], &unknown) == 0 &&
        run_observe(&run, true, &seen, &unknown) == 0 && run_has_ended(&seen.status)) {
        const char *changed = work_changed_import(arena, offered, start->spec.folder);
        if (changed) {
            message_print("starting afresh, since %s has changed; `fairway retry %s` would keep "
                          "what that run finished",
                          changed, run.id);
        } else if (folder_remove(start->work, &unknown) == 0) {
            message_print("resuming run %s, which did not finish; --force starts afresh", run.id);
            start->work = offered;
            start->is_draft = false;
        }
    }
    run_close(&run);
}

/* Better now than after hours of work. */
static int output_check(const char *path, struct error *err)
{
    if (!path || access(path, W_OK) == 0)
        return 0;
    struct outlet outlet;
    int result = outlet_open(&outlet, path, err);
    outlet_close(&outlet);
    return result;
}

static int start_settle(struct start *start, struct error *err)
{
    const struct options *options = start->options;
    bool is_dry = option_given(options, OPTION_DRY_RUN);
    if (is_dry && !option_given(options, OPTION_SLURM))
        return error_set(err, ERROR_USAGE, "--dry-run prints a job script, so it needs --slurm");
    TRY(limits_choose(&start->spec, options, err));
    TRY(showing_choose(&start->showing, options, err));
    if (option_given(options, OPTION_NO_COLLECT) && start->showing.target.path)
        return error_set(err, ERROR_USAGE, "with --no-collect, give --output to `fairway results`");
    TRY(output_check(start->showing.target.path, err));
    if (start->spec.apply)
        TRY(service_choose(options, &start->config->settings, &start->spec, err));
    start->spec.launch_words = words_keep(options, &start->config->arena);
    if (start->is_draft) {
        start->spec.identity = digest_bytes(buffer_bytes(&start->identity));
        if (!is_dry && !option_given(options, OPTION_AFRESH))
            draft_resume(start);
    }
    start->spec.work = path_name(start->work);
    return start->is_draft && !is_dry ? work_offer(start->work, start->spec.identity, err) : 0;
}

static void totals_print(struct results *results)
{
    message_print("%zu task%s in %s, with %s of CPU time", results->count, plural(results->count),
                  duration_text(results->wall_seconds).text,
                  duration_text(results->cpu_seconds).text);
    if (results->figures)
        message_print("%zu figure%s in %s", results->figures, plural(results->figures),
                      work_figure_dir(&results->arena, results->work, results->spec.figure_dir));
}

/* Leaves `err` as it is unless the results cannot be shown. */
static int results_show(const struct start *start, const struct run *run, struct error *err)
{
    struct results results;
    struct error failure;
    int result = results_open(&results, run, &failure);
    if (result == 0 && results_are_whole(&results)) {
        result = plain_print_messages(&results, &failure);
        if (result == 0 && (result = showing_print(&start->showing, &results, &failure)) == 0 &&
            start->showing.view != VIEW_PICKLES)
            totals_print(&results);
    }
    results_close(&results);
    if (result < 0)
        *err = failure;
    return result;
}

int start_run(struct start *start, struct error *err)
{
    TRY(start_settle(start, err));
    struct buffer spec = {0};
    map_spec_put(&spec, &start->spec);
    bool collects = !option_given(start->options, OPTION_NO_COLLECT);
    struct launch request = {.kind = start->spec.apply ? apply_job_kind.name : map_job_kind.name,
                             .spec = buffer_bytes(&spec),
                             .options = start->options,
                             .config = start->config,
                             .command = start->command,
                             .wait = collects ? LAUNCH_WAIT : LAUNCH_DETACH};
    struct run run;
    int result = launch(&request, &run, err);
    start->is_draft &= !run.dir;
    if (result == 0 && run.dir && !collects)
        result = work_add_run(start->work, run.id, err);
    bool has_run = request.finished || (result < 0 && run.dir && err->kind == ERROR_FAILED);
    if (collects && has_run && results_show(start, &run, err) < 0)
        result = -1;
    if (result == 0 && request.finished && option_given(start->options, OPTION_DISCARD))
        result = folder_remove(start->work, err);
    run_close(&run);
    buffer_release(&spec);
    return result;
}

void start_release(struct start *start)
{
    struct error left;
    if (start->is_draft) {
        work_withdraw(start->work, start->spec.identity);
        if (folder_remove(start->work, &left) < 0)
            message_print("%s", left.message);
    }
    buffer_release(&start->identity);
    config_destroy(start->config);
}
