#include "core/base/file.h"
#include "core/ingest/query/layer.h"
#include "core/sql/protocol.h"
#include "core/sql/quote.h"
#include "orchestrator/command.h"
#include "orchestrator/launch.h"

#include <stdlib.h>

enum { MAX_SQL_BYTES = 16 << 20 };

extern const char apply_macros[];

struct query {
    const struct config *config;
    struct sql_session session;
    struct error *absences; /* by table: why it has no view, if so */
    struct buffer sql;
};

/* Gives the views TABLE, curated.TABLE and processed.TABLE. */
static int create_views(struct query *query, size_t index, struct error *err)
{
    const struct table_config *table = &query->config->tables[index];
    struct table_config curated = table_config_curated(table);
    struct buffer name = {0};
    sql_put_name(&name, table->name);
    char *processed = string_format("processed.%s", buffer_string(&name));
    char *aliases = string_format("CREATE VIEW curated.%s AS FROM main.%s; "
                                  "COMMENT ON VIEW main.%s IS '" SQL_TABLE_COMMENT "'",
                                  name.data, name.data, name.data);
    int result = -1;
    if (layer_create_view(&query->session, processed, 2 * index, table, err) == 0 &&
        layer_create_view(&query->session, name.data, 2 * index + 1, &curated, err) == 0)
        result = sql_execute(&query->session, aliases, err);
    free(processed);
    free(aliases);
    buffer_release(&name);
    return result;
}

static int create_macros(struct query *query, struct error *err)
{
    struct buffer sql = {0};
    buffer_format(&sql, "CREATE MACRO fairway_config() AS ");
    sql_put_text(&sql, query->config->path);
    buffer_format(&sql, ";\n%s", apply_macros);
    int result = sql_execute(&query->session, buffer_string(&sql), err);
    buffer_release(&sql);
    return result;
}

/* A table that cannot be read matters only to a query that names it. */
static int explain_absence(const struct query *query, struct error *err)
{
    for (size_t i = 0; i < query->config->table_count; i++) {
        char *words = string_format("with name %s does not exist", query->config->tables[i].name);
        if (query->absences[i].kind && strcasestr(err->message, words))
            *err = query->absences[i];
        free(words);
    }
    return -1;
}

static int answer(struct query *query, const char *sql, struct print_target target,
                  struct error *err)
{
    struct sql_session *session = &query->session;
    if (strcmp(sql, "-") == 0) {
        TRY(file_load("/dev/stdin", MAX_SQL_BYTES, &query->sql, err));
        sql = buffer_string(&query->sql);
    }
    TRY(sql_execute(session, "CREATE SCHEMA processed; CREATE SCHEMA curated; SET TimeZone = 'UTC'",
                    err));
    for (size_t i = 0; i < query->config->table_count; i++)
        if (create_views(query, i, err) < 0)
            query->absences[i] = *err;
    TRY(create_macros(query, err));
    if (sql_query(session, sql, err) < 0) {
        if (strstr(err->message, SQL_APPLY_FAILED))
            return error_set(err, ERROR_FAILED, SQL_APPLY_FAILED ", so the query has no result");
        return explain_absence(query, err);
    }
    return session->schema.count ? sql_print(session, target, err) : sql_next(session, err);
}

static int query_run(const struct options *options, struct error *err)
{
    struct print_target target;
    TRY(print_target_choose(&target, option_text(options, OPTION_FORMAT),
                            option_text(options, OPTION_OUTPUT), err));
    struct config *config = options_load_config(options, NEED_TABLES, err);
    if (!config)
        return -1;
    struct query query = {
        .config = config,
        .session = {.purpose = "query", .limits = sql_limits_of_host(config->temp_dir)},
        .absences = memory_new(config->table_count, sizeof *query.absences)};
    size_t workers = launch_workers_here(&config->settings);
    if (workers)
        query.session.limits.threads = workers;
    int result = answer(&query, option_operand(options, 0), target, err);
    sql_release(&query.session);
    buffer_release(&query.sql);
    free(query.absences);
    config_destroy(config);
    return result;
}

const struct command query_command = {
    .name = "query",
    .operands = "SQL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "run SQL on the project's tables",
    .description = "Each table is a view, with its partition columns in their true types. A table "
                   "that has a transformation is its result; processed.TABLE is what went in. The "
                   "dialect is DuckDB's. Of several statements, the last one's rows are printed. "
                   "With - as the SQL, it is read from stdin.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_FORMAT, OPTION_OUTPUT, OPTION_WORKERS,
                                        OPTION_END},
    .examples =
        (const struct example[]){
            {"query \"SELECT state, count(*) FROM visits GROUP BY state\"", "print a table"},
            {"query - -o result.parquet < cohort.sql", "save the rows of a query in a file"},
            {0},
        },
    .run = query_run,
};
