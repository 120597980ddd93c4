#include "sql/database.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

int database_open(struct database *database, const char *threads, const char *memory_limit,
                  const char *spill_dir, struct error *err)
{
    const char *const settings[][2] = {
        {"threads", threads},
        {"memory_limit", memory_limit},
        {"temp_directory", spill_dir},
        /* Compute nodes are offline, and a result must not depend on what a home folder holds. */
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"custom_extension_repository", "/fairway-downloads-no-extensions"},
        /* It goes by path, and one path stands for many lent files in turn. */
        {"enable_external_file_cache", "false"},
    };
    duckdb_config config = NULL;
    duckdb_create_config(&config);
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (duckdb_set_config(config, settings[i][0], settings[i][1]) != DuckDBSuccess)
            result = error_set(err, ERROR_FAILED, "DuckDB refuses the setting %s", settings[i][0]);
    char *cause = NULL;
    if (result == 0 && (duckdb_open_ext(NULL, &database->handle, config, &cause) != DuckDBSuccess ||
                        duckdb_connect(database->handle, &database->connection) != DuckDBSuccess))
        result = error_set(err, ERROR_FAILED, "cannot start DuckDB: %s", cause ? cause : "");
    duckdb_free(cause);
    duckdb_destroy_config(&config);
    return result;
}

static int run_prepared(struct database *database, duckdb_prepared_statement statement,
                        struct error *err)
{
    duckdb_result result;
    int status = 0;
    if (duckdb_execute_prepared(statement, &result) != DuckDBSuccess)
        status = error_set(err, ERROR_USAGE, "%s", duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    database->statements_run++;
    return status;
}

int database_prepare(struct database *database, const char *sql, duckdb_prepared_statement *last,
                     struct error *err)
{
    duckdb_extracted_statements statements = NULL;
    idx_t count = duckdb_extract_statements(database->connection, sql, &statements);
    int result = 0;
    if (count == 0) {
        const char *cause = duckdb_extract_statements_error(statements);
        result = error_set(err, ERROR_USAGE, "%s", cause && *cause ? cause : "there is no SQL");
    }
    for (idx_t i = 0; i < count && result == 0; i++) {
        duckdb_destroy_prepare(last);
        if (duckdb_prepare_extracted_statement(database->connection, statements, i, last) !=
            DuckDBSuccess)
            result = error_set(err, ERROR_USAGE, "%s", duckdb_prepare_error(*last));
        else if (i + 1 < count)
            result = run_prepared(database, *last, err);
    }
    duckdb_destroy_extracted(&statements);
    return result;
}

/* 0 also for text that does not parse. */
static idx_t count_statements(struct database *database, const char *sql, size_t size)
{
    char *text = strndup(sql, size);
    duckdb_extracted_statements statements = NULL;
    idx_t count = duckdb_extract_statements(database->connection, text, &statements);
    duckdb_destroy_extracted(&statements);
    free(text);
    return count;
}

/* A semicolon may stand in a string or a comment. One that ends a statement is one after which
 * another statement can start. */
const char *database_last_statement(struct database *database, const char *sql)
{
    const char *last = sql;
    for (const char *at = sql; (at = strchr(at, ';')); at++) {
        size_t size = (size_t)(at + 1 - last);
        char *longer = string_format("%.*sSELECT 1", (int)size, last);
        bool is_end = count_statements(database, longer, strlen(longer)) >
                      count_statements(database, last, size);
        free(longer);
        if (is_end && count_statements(database, at + 1, strlen(at + 1)))
            last = at + 1;
    }
    return last;
}
