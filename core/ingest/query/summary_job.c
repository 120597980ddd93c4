#include "core/ingest/query/summary_job.h"

#include "core/ingest/query/layer.h"
#include "core/schedule/resources.h"
#include "core/sql/quote.h"

struct summary {
    struct pool *pool;
    struct sql_session session;
    struct buffer sql;
    struct arena arena;
};

void summary_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count,
                      enum print_format format)
{
    wire_put(spec, format);
    wire_put(spec, table_count);
    for (size_t i = 0; i < table_count; i++) {
        struct table_config curated = table_config_curated(&tables[i]);
        table_config_put(spec, &curated);
    }
}

/* A statement for each column reads no more than one for all, and holds one distinct set at a time.
 */
static int add_column(struct summary *summary, const char *table, struct field field,
                      struct error *err)
{
    enum type_id id = field.type.id;
    bool is_number = (id >= TYPE_INTEGER && id <= TYPE_DECIMAL) || id == TYPE_UBIGINT;
    struct buffer *sql = &summary->sql;
    sql->size = 0;
    buffer_format(sql, "INSERT INTO summary SELECT ");
    sql_put_text(sql, table);
    buffer_format(sql, ", ");
    sql_put_text(sql, field.name);
    buffer_format(sql,
                  ", '%s', count(*), count(*) - count(v), count(DISTINCT v), min(v), max(v), %s "
                  "FROM (SELECT ",
                  type_name(field.type).text, is_number ? "avg(v)" : "NULL");
    sql_put_name(sql, field.name);
    buffer_format(sql, " AS v FROM input)");
    TRY(pool_check_stop(summary->pool, err));
    return sql_execute(&summary->session, buffer_string(sql), err);
}

static int add_table(struct summary *summary, const struct table_config *table, struct error *err)
{
    struct sql_session *session = &summary->session;
    TRY(sql_execute(session,
                    "CREATE TABLE IF NOT EXISTS summary (\"table\" TEXT, \"column\" TEXT, "
                    "type TEXT, rows BIGINT, nulls BIGINT, \"distinct\" BIGINT, min TEXT, "
                    "max TEXT, mean DOUBLE)",
                    err));
    TRY(layer_create_view(session, "input", 0, table, err));
    struct store store;
    int result = store_inspect(&store, table, err);
    for (size_t i = 0; result == 0 && i < store.manifest.schema.count; i++)
        result = add_column(summary, table->name, store.manifest.schema.fields[i], err);
    store_close(&store);
    return result;
}

static int summarize(struct summary *summary, struct wire in, struct error *err)
{
    struct print_target target = {
        (enum print_format)wire_get(&in),
        arena_format(&summary->arena, "%s/" SUMMARY_JOB_RESULT, pool_run_dir(summary->pool))};
    for (size_t count = wire_get_count(&in); count > 0; count--) {
        const struct table_config *table = table_config_get(&in, &summary->arena);
        TRY(wire_check(&in, "the job's config", err));
        summary->session.limits = sql_limits_of_host(table->temp_dir);
        if (!resources_slurm_cpus())
            summary->session.limits.threads = pool_slots(summary->pool);
        TRY(add_table(summary, table, err));
    }
    TRY(sql_query(&summary->session, "FROM summary", err));
    return sql_print(&summary->session, target, err);
}

static int drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct summary summary = {.pool = pool, .session.purpose = "summarize"};
    int result = summarize(&summary, wire_open(spec), err);
    sql_release(&summary.session);
    buffer_release(&summary.sql);
    arena_release(&summary.arena);
    return result;
}

const struct job_kind summary_job_kind = {"summary", drive,
                                          (const struct task_kind *const[]){NULL}};
