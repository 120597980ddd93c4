/* DuckDB's columns, as fairway's. */
#pragma once

#include "core/table/schema.h"
#include "sql/database.h"

struct column_form {
    struct type type;
    size_t width; /* of DuckDB's values, which may be narrower than ours */
    bool is_signed, holds_json;
    const char *cast; /* the SQL type that it must be cast to first, or NULL */
};

/* Destroys `logical`. */
struct column_form column_form_take(duckdb_logical_type logical);
/* Sends the chunk as SQL_ROWS, built in `body`. Returns false if the other side is gone. */
bool chunk_send(int channel, duckdb_data_chunk chunk, const struct column_form *forms,
                struct buffer *body);
