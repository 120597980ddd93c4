#include "sql/apply_function.h"

/* In the library since 1.3, but not in the older headers that also serve. */
void duckdb_vector_reference_vector(duckdb_vector to, duckdb_vector from);

/* A query of a result's file, on a connection of its own. */
struct scan {
    struct database database;
    duckdb_prepared_statement statement;
    duckdb_result result;
};

static void scan_destroy(void *arg)
{
    struct scan *scan = arg;
    duckdb_destroy_result(&scan->result);
    duckdb_destroy_prepare(&scan->statement);
    duckdb_disconnect(&scan->database.connection);
    free(scan);
}

static struct scan *scan_create(const struct applier *applier, const char *select,
                                struct error *err)
{
    struct scan *scan = memory_new(1, sizeof *scan);
    duckdb_connect(applier->database->handle, &scan->database.connection);
    if (database_prepare(&scan->database, select, &scan->statement, err) == 0)
        return scan;
    scan_destroy(scan);
    return NULL;
}

/* The function runs here, since only what it returns tells the columns. */
static void apply_bind(duckdb_bind_info info)
{
    struct applier *applier = duckdb_bind_get_extra_info(info);
    duckdb_value argument = duckdb_bind_get_parameter(info, 0);
    char *request = duckdb_get_varchar(argument);
    struct error err;
    const char *select = apply_run(applier, request, &err);
    duckdb_free(request);
    duckdb_destroy_value(&argument);
    struct scan *scan = select ? scan_create(applier, select, &err) : NULL;
    if (!scan) {
        duckdb_bind_set_error(info, err.message);
        return;
    }
    for (idx_t i = 0; i < duckdb_prepared_statement_column_count(scan->statement); i++) {
        const char *name = duckdb_prepared_statement_column_name(scan->statement, i);
        duckdb_logical_type type =
            duckdb_prepared_statement_column_logical_type(scan->statement, i);
        duckdb_bind_add_result_column(info, name, type);
        duckdb_destroy_logical_type(&type);
        duckdb_free((void *)name);
    }
    scan_destroy(scan);
    duckdb_bind_set_bind_data(info, (void *)select, NULL);
}

static void apply_init(duckdb_init_info info)
{
    struct error err;
    struct scan *scan =
        scan_create(duckdb_init_get_extra_info(info), duckdb_init_get_bind_data(info), &err);
    if (!scan) {
        duckdb_init_set_error(info, err.message);
        return;
    }
    duckdb_init_set_init_data(info, scan, scan_destroy);
    if (duckdb_execute_prepared_streaming(scan->statement, &scan->result) != DuckDBSuccess)
        duckdb_init_set_error(info, duckdb_result_error(&scan->result));
}

static void apply_scan(duckdb_function_info info, duckdb_data_chunk out)
{
    struct scan *scan = duckdb_function_get_init_data(info);
    duckdb_data_chunk chunk = duckdb_fetch_chunk(scan->result);
    const char *cause = duckdb_result_error(&scan->result);
    if (cause)
        duckdb_function_set_error(info, cause);
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); i++)
        duckdb_vector_reference_vector(duckdb_data_chunk_get_vector(out, i),
                                       duckdb_data_chunk_get_vector(chunk, i));
    duckdb_data_chunk_set_size(out, duckdb_data_chunk_get_size(chunk));
    duckdb_destroy_data_chunk(&chunk);
}

int apply_function_register(struct applier *applier, struct error *err)
{
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_table_function_set_name(function, "fairway_apply");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_extra_info(function, applier, NULL);
    duckdb_table_function_set_bind(function, apply_bind);
    duckdb_table_function_set_init(function, apply_init);
    duckdb_table_function_set_function(function, apply_scan);
    duckdb_state state = duckdb_register_table_function(applier->database->connection, function);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return state == DuckDBSuccess ? 0 : error_set(err, ERROR_FAILED, "DuckDB refuses a function");
}
