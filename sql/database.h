/* The helper's one database, and the statements that it runs. */
#pragma once

#include "core/base/error.h"

#include <duckdb.h>

/* In the library since 1.4, but not in the older headers that also serve. */
idx_t duckdb_prepared_statement_column_count(duckdb_prepared_statement statement);
const char *duckdb_prepared_statement_column_name(duckdb_prepared_statement statement, idx_t index);
duckdb_logical_type
duckdb_prepared_statement_column_logical_type(duckdb_prepared_statement statement, idx_t index);

struct database {
    duckdb_database handle;
    duckdb_connection connection;
    uint64_t statements_run; /* of those before a request's last */
};

/* The values are those of DuckDB's settings. An empty `spill_dir` forbids spilling. */
int database_open(struct database *database, const char *threads, const char *memory_limit,
                  const char *spill_dir, struct error *err) MUST_CHECK;
/* Runs all statements but the last, and prepares that. Destroy it whether or not this fails. */
int database_prepare(struct database *database, const char *sql, duckdb_prepared_statement *last,
                     struct error *err) MUST_CHECK;
/* Where the last of several statements starts. */
const char *database_last_statement(struct database *database, const char *sql);
