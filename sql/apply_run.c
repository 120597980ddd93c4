#include "sql/apply_run.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/map/apply_call.h"
#include "core/sql/protocol.h"
#include "core/sql/quote.h"
#include "sql/answer.h"

#define RESULT "result.parquet"

struct applied {
    struct applied *earlier;
    uint64_t statement; /* a later one may see other rows under the same names */
    const char *request, *select;
};

/* What the making of an input needs. The user's connection is busy, so this has another. */
struct input {
    struct database database;
    struct buffer sql;
    duckdb_result result;
};

static int input_execute(struct input *input, struct error *err)
{
    duckdb_destroy_result(&input->result);
    duckdb_state state =
        duckdb_query(input->database.connection, buffer_string(&input->sql), &input->result);
    input->sql.size = 0;
    return state == DuckDBSuccess
               ? 0
               : error_set(err, ERROR_USAGE, "%s", duckdb_result_error(&input->result));
}

/* A view that the user has replaced has lost its comment. */
static int input_is_stored(struct input *input, const char *name, struct error *err)
{
    buffer_format(&input->sql, "SELECT count(*) FROM duckdb_views() WHERE schema_name = 'main' "
                               "AND comment = '" SQL_TABLE_COMMENT "' AND view_name = ");
    sql_put_text(&input->sql, name);
    TRY(input_execute(input, err));
    return duckdb_value_boolean(&input->result, 0, 0) && !apply_names_file(name);
}

static int input_copy(struct input *input, const char *source, const char *path, struct error *err)
{
    struct buffer select = {0};
    bool is_query = strpbrk(source, " \t\n") && *source != '"';
    buffer_format(&select, "FROM %s(", is_query ? "query" : "query_table");
    sql_put_text(&select, source);
    buffer_format(&select, ")");
    buffer_format(&input->sql, "COPY (");
    int result = answer_put_typed(&input->database, buffer_string(&select), &input->sql, err);
    buffer_release(&select);
    TRY(result);
    buffer_format(&input->sql, ") TO ");
    sql_put_text(&input->sql, path);
    buffer_format(&input->sql, " (FORMAT parquet)");
    return input_execute(input, err);
}

static int input_choose(struct input *input, json_t *options, const char *path, struct error *err)
{
    const char *source = json_string_value(json_object_get(options, "table"));
    if (!source)
        return error_set(err, ERROR_USAGE, "the input must be a table's name or a query, as text");
    buffer_format(&input->sql, "SET TimeZone = 'UTC'; ");
    int is_stored = input_is_stored(input, source, err);
    if (is_stored)
        return is_stored;
    TRY(input_copy(input, source, path, err));
    return json_object_set_new(options, "table", json_string_nocheck(path));
}

/* apply reads the project's tables where they are. Anything else is copied to `path`. */
static int input_prepare(struct applier *applier, json_t *options, const char *path,
                         struct error *err)
{
    struct input input = {.database.handle = applier->database->handle};
    duckdb_connect(input.database.handle, &input.database.connection);
    int result = input_choose(&input, options, path, err);
    duckdb_destroy_result(&input.result);
    duckdb_disconnect(&input.database.connection);
    buffer_release(&input.sql);
    return result;
}

/* Its progress, what the function prints and its traceback go to the user as they come. */
static int call_finish(const struct apply_call *call, struct error *err)
{
    struct process child;
    TRY(apply_call_start(&child, call, err));
    process_wait(&child, -1);
    struct process_exit exit = child.exit;
    process_release(&child);
    if (exit.code == 0)
        return 0;
    bool is_usage = exit.code == error_exit_code(&(struct error){.kind = ERROR_USAGE});
    return error_set(err, ERROR_FAILED, "%s: see above",
                     is_usage ? "fairway apply refused the call" : SQL_APPLY_FAILED);
}

static int request_run(struct applier *applier, json_t *request, const char *scratch,
                       struct error *err)
{
    struct apply_call call = {.scratch = scratch, .out = STREAM_NULL};
    if (json_unpack(request, "{ss so}", "mode", &call.mode, "options", &call.options) < 0)
        return error_set(err, ERROR_USAGE, "the arguments hold a number or text that JSON cannot");
    const char *input = arena_format(&applier->arena, "%s/input.parquet", scratch);
    if (json_object_get(call.options, "table"))
        TRY(input_prepare(applier, call.options, input, err));
    json_object_set_new(call.options, "output",
                        json_string_nocheck(arena_format(&applier->arena, "%s/" RESULT, scratch)));
    int result = call_finish(&call, err);
    unlink(input);
    return result;
}

static char *scratch_create(struct applier *applier, struct error *err)
{
    if (!*applier->spill_dir) {
        error_set(err, ERROR_FAILED, "functions need a storage.temp that you can write in");
        return NULL;
    }
    char *scratch = arena_format(&applier->arena, "%s/apply-XXXXXX", applier->spill_dir);
    if (folder_create(applier->spill_dir, err) < 0)
        return NULL;
    int fd = applier->folder ? 0 : open(applier->spill_dir, O_PATH | O_CLOEXEC);
    if (fd < 0 || !mkdtemp(scratch)) {
        error_system(err, "cannot create a folder in %s", applier->spill_dir);
        return NULL;
    }
    if (!applier->folder)
        applier->folder = arena_format(&applier->arena, "/proc/self/fd/%d", fd);
    return scratch;
}

const char *apply_run(struct applier *applier, const char *request, struct error *err)
{
    uint64_t statement = applier->database->statements_run;
    for (const struct applied *applied = applier->latest;
         applied && applied->statement == statement; applied = applied->earlier)
        if (strcmp(applied->request, request) == 0)
            return applied->select;
    const char *scratch = scratch_create(applier, err);
    json_t *parsed = json_loads(request, 0, NULL);
    int result = scratch ? request_run(applier, parsed, scratch, err) : -1;
    json_decref(parsed);
    if (result < 0)
        return NULL;
    struct arena *arena = &applier->arena;
    struct applied *applied = arena_new(arena, 1, sizeof *applied);
    *applied = (struct applied){applier->latest, statement, arena_format(arena, "%s", request),
                                arena_format(arena, "FROM read_parquet('%s/%s/" RESULT "')",
                                             applier->folder, path_name(scratch))};
    applier->latest = applied;
    return applied->select;
}
