#include "core/ingest/transform/script_task.h"

#include "core/base/file.h"
#include "core/base/installation.h"
#include "core/base/python_runner.h"
#include "core/base/warden.h"
#include "core/ingest/query/layer.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEPT_OUTPUT_BYTES = 16 << 20, SHOWN_ERROR_BYTES = 4000 };

struct script_runner {
    const struct task_env *env;
    struct script_context context;
    struct sql_session session;
    struct arena arena, task_arena;
};

struct share {
    struct string_list paths;
    struct stamp *stamps;
    const char *output;
};

void script_context_put(struct buffer *out, const struct script_context *context)
{
    table_config_put(out, context->table);
    wire_put_string(out, context->source);
    wire_put_string(out, context->imports_dir);
    wire_put_string(out, context->input.folder);
    schema_put(out, context->input.schema);
    wire_put(out, context->input.stored_count);
}

void script_share_put(struct buffer *task, const struct manifest_output *files, size_t count,
                      const char *output)
{
    wire_put_string(task, output);
    wire_put(task, count);
    for (size_t i = 0; i < count; i++) {
        wire_put_string(task, files[i].path);
        wire_put(task, files[i].stamp.size);
        wire_put_signed(task, files[i].stamp.modified_ns);
    }
}

static struct share share_get(struct wire *in, struct arena *arena)
{
    struct share share = {.output = wire_get_string(in)};
    share.paths.count = wire_get_count(in);
    share.paths.items = arena_new(arena, share.paths.count, sizeof *share.paths.items);
    share.stamps = arena_new(arena, share.paths.count, sizeof *share.stamps);
    for (size_t i = 0; i < share.paths.count; i++) {
        share.paths.items[i] = wire_get_string(in);
        share.stamps[i].size = wire_get(in);
        share.stamps[i].modified_ns = wire_get_signed(in);
    }
    return share;
}

static void runner_close(void *state)
{
    struct script_runner *runner = state;
    sql_release(&runner->session);
    arena_release(&runner->arena);
    arena_release(&runner->task_arena);
    free(runner);
}

static void *runner_open(struct bytes encoded, const struct task_env *env, struct error *err)
{
    struct script_runner *runner = memory_new(1, sizeof *runner);
    struct script_context *context = &runner->context;
    struct wire in = wire_open(encoded);
    runner->env = env;
    context->table = table_config_get(&in, &runner->arena);
    context->source = wire_get_string(&in);
    context->imports_dir = wire_get_string(&in);
    context->input.folder = wire_get_string(&in);
    context->input.schema = schema_get(&in, &runner->arena);
    context->input.stored_count = wire_get(&in);
    struct sql_limits limits = sql_limits_of_host(context->table->temp_dir);
    if (context->table->transformation.per != PER_TABLE) {
        limits.threads = 1;
        limits.memory_bytes = MIN(limits.memory_bytes, env->memory_bytes);
    }
    limits.folder = context->table->project_dir;
    limits.stop = env->stop;
    runner->session = (struct sql_session){.purpose = "a transformation", .limits = limits};
    if (wire_check(&in, "a transformation's context", err) == 0)
        return runner;
    runner_close(runner);
    return NULL;
}

/* The transaction takes back whatever the script creates, so that each share starts alike. */
static int run_sql(struct script_runner *runner, struct share share, struct error *err)
{
    struct sql_session *session = &runner->session;
    struct table_files input = runner->context.input;
    input.paths = share.paths;
    TRY(sql_create_view(session, "input", 0, &input, err));
    TRY(sql_execute(session, "BEGIN", err));
    TRY(sql_query(session, runner->context.source, err));
    if (!session->schema.count)
        return error_set(err, ERROR_FAILED, "the script must end with a SELECT over `input`");
    TRY(sql_print(session, (struct print_target){PRINT_PARQUET, share.output}, err));
    return sql_execute(session, "ROLLBACK", err);
}

static json_t *share_json(struct share share)
{
    json_t *files = json_array();
    for (size_t i = 0; i < share.paths.count; i++)
        json_array_append_new(files, json_pack("[sII]", share.paths.items[i],
                                               (json_int_t)share.stamps[i].size,
                                               (json_int_t)share.stamps[i].modified_ns));
    return json_pack("{soss}", "files", files, "output", share.output);
}

/* Takes `shares`. Returns NULL if some text is not UTF-8. */
static char *python_plan(const struct script_context *context, json_t *shares)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < context->input.schema.count; i++) {
        struct field field = context->input.schema.fields[i];
        json_array_append_new(columns, json_pack("[ss]", field.name, type_name(field.type).text));
    }
    json_t *plan = json_pack("{sssssssssoso}", "path", context->table->transformation.script,
                             "source", context->source, "imports", context->imports_dir, "folder",
                             context->input.folder, "columns", columns, "shares", shares);
    char *text = plan ? json_dumps(plan, JSON_COMPACT) : NULL;
    json_decref(plan);
    return text;
}

static int judge_python(const struct script_runner *runner, struct capture *capture,
                        struct error *err)
{
    TRY(task_check_stop(runner->env, err));
    *runner->env->children =
        (struct child_usage){capture->exit.cpu_seconds, capture->exit.peak_memory_bytes};
    fputs(buffer_string(&capture->out), stderr);
    const char *said = buffer_string(&capture->err);
    if (capture->exit.code == 0) {
        fputs(said, stderr);
        return 0;
    }
    return error_set(err, ERROR_FAILED, "Python %s\n%s", process_exit_text(capture->exit).text,
                     said + capture->err.size - MIN(capture->err.size, SHOWN_ERROR_BYTES));
}

static int run_python(struct script_runner *runner, json_t *shares, struct error *err)
{
    char *plan = python_plan(&runner->context, shares);
    if (!plan)
        return error_set(err, ERROR_FAILED, "the script and the project's paths must be UTF-8");
    char *entry = install_path(PYTHON_RUNNER_PATH);
    bool has_rivals = runner->context.table->transformation.per != PER_TABLE;
    struct warden warden = {0};
    struct process_options options = {
        .argv = (const char *[]){user_python(), entry, "transform", NULL},
        .env =
            (const char *[]){has_rivals && !getenv("OMP_NUM_THREADS") ? "OMP_NUM_THREADS=1" : NULL,
                             NULL},
        .folder = runner->context.table->project_dir,
        .warden = &warden};
    struct capture capture = {
        .input = bytes_of(plan), .limit = KEPT_OUTPUT_BYTES, .stop = runner->env->stop};
    int result = process_capture(&options, &capture, err) < 0
                     ? error_hint(err, "put python3 on PATH, or name one in $FAIRWAY_PYTHON")
                     : judge_python(runner, &capture, err);
    capture_release(&capture);
    warden_release(&warden);
    free(entry);
    free(plan);
    return result;
}

static int run_shares(struct script_runner *runner, struct wire in, struct error *err)
{
    if (!runner->context.table->transformation.is_python) {
        while (in.rest.size)
            TRY(run_sql(runner, share_get(&in, &runner->task_arena), err));
        return 0;
    }
    json_t *shares = json_array();
    while (in.rest.size)
        json_array_append_new(shares, share_json(share_get(&in, &runner->task_arena)));
    return run_python(runner, shares, err);
}

static int runner_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    (void)result;
    struct script_runner *runner = state;
    const struct table_config *table = runner->context.table;
    arena_release(&runner->task_arena);
    if (run_shares(runner, wire_open(task), err) == 0)
        return 0;
    err->kind = err->kind == ERROR_USAGE ? ERROR_FAILED : err->kind;
    return error_prefix(err, "%s", path_within(table->transformation.script, table->project_dir));
}

const struct task_kind script_task_kind = {"transform", runner_open, runner_run, runner_close};
