#include "sql/answer.h"

#include "core/sql/protocol.h"
#include "core/sql/quote.h"
#include "sql/columns.h"

struct answer {
    struct database *database;
    int channel;
    duckdb_prepared_statement statement;
    duckdb_result result;
    struct column_form *forms;
    struct buffer text;
    struct arena arena;
};

/* Puts a SELECT with the casts that the statement's columns need in `text`, less its FROM. Returns
 * whether there are any. */
static bool put_casts(struct answer *answer)
{
    bool has_casts = false;
    for (idx_t i = 0; i < duckdb_prepared_statement_column_count(answer->statement); i++) {
        duckdb_logical_type type =
            duckdb_prepared_statement_column_logical_type(answer->statement, i);
        /* The types of a statement with parameters, or of one such as CALL, may be unknown yet. */
        if (duckdb_get_type_id(type) == DUCKDB_TYPE_INVALID) {
            duckdb_destroy_logical_type(&type);
            return false;
        }
        const char *cast = column_form_take(type).cast;
        const char *name = duckdb_prepared_statement_column_name(answer->statement, i);
        buffer_format(&answer->text, "%s #%zu%s%s AS ", i ? "," : "SELECT", (size_t)i + 1,
                      cast ? "::" : "", cast ? cast : "");
        sql_put_name(&answer->text, name);
        duckdb_free((void *)name);
        has_casts |= cast != NULL;
    }
    return has_casts;
}

static int prepare(struct answer *answer, const char *sql, struct error *err)
{
    TRY(database_prepare(answer->database, sql, &answer->statement, err));
    if (duckdb_prepared_statement_type(answer->statement) != DUCKDB_STATEMENT_TYPE_SELECT ||
        !put_casts(answer))
        return 0;
    buffer_format(&answer->text, " FROM query(");
    sql_put_text(&answer->text, database_last_statement(answer->database, sql));
    buffer_format(&answer->text, ")");
    return database_prepare(answer->database, buffer_string(&answer->text), &answer->statement,
                            err);
}

int answer_put_typed(struct database *database, const char *from, struct buffer *sql,
                     struct error *err)
{
    struct answer answer = {0};
    int result = database_prepare(database, from, &answer.statement, err);
    bool has_casts = result == 0 && put_casts(&answer);
    buffer_format(sql, "%s %s", has_casts ? buffer_string(&answer.text) : "", from);
    duckdb_destroy_prepare(&answer.statement);
    buffer_release(&answer.text);
    return result;
}

static int send_columns(struct answer *answer, struct error *err)
{
    /* A statement such as CREATE or SET has a column too, which says nothing. */
    bool has_rows = duckdb_result_return_type(answer->result) != DUCKDB_RESULT_TYPE_NOTHING;
    size_t count = has_rows ? duckdb_column_count(&answer->result) : 0;
    struct field *fields = arena_new(&answer->arena, count, sizeof *fields);
    answer->forms = arena_new(&answer->arena, count, sizeof *answer->forms);
    for (size_t i = 0; i < count; i++) {
        answer->forms[i] = column_form_take(duckdb_column_logical_type(&answer->result, i));
        fields[i] = (struct field){duckdb_column_name(&answer->result, i), answer->forms[i].type};
        if (answer->forms[i].cast)
            return error_set(err, ERROR_USAGE, "cast the column %s to %s",
                             quoted_text(bytes_of(fields[i].name)).text, answer->forms[i].cast);
    }
    answer->text.size = 0;
    schema_put(&answer->text, (struct schema){fields, count});
    for (size_t i = 0; i < count; i++)
        wire_put(&answer->text, answer->forms[i].holds_json);
    return sql_message_send(answer->channel, SQL_COLUMNS, buffer_bytes(&answer->text), -1) &&
           has_rows;
}

/* When one of DuckDB's threads fails, it interrupts the others, and a stream sometimes reports that
 * instead. Nothing else interrupts a query here, so one that only reads is run again, on one
 * thread, to learn the cause. */
static void recover_cause(struct answer *answer)
{
    static const char interrupted[] = "INTERRUPT Error";
    const char *cause = duckdb_result_error(&answer->result);
    if (!cause || strncmp(cause, interrupted, strlen(interrupted)) != 0 ||
        duckdb_prepared_statement_type(answer->statement) != DUCKDB_STATEMENT_TYPE_SELECT ||
        duckdb_query(answer->database->connection, "SET threads = 1", NULL) != DuckDBSuccess)
        return;
    duckdb_result again;
    if (duckdb_execute_prepared_streaming(answer->statement, &again) == DuckDBSuccess)
        for (duckdb_data_chunk chunk; (chunk = duckdb_fetch_chunk(again));)
            duckdb_destroy_data_chunk(&chunk);
    if (duckdb_result_error(&again)) {
        duckdb_destroy_result(&answer->result);
        answer->result = again;
    } else {
        duckdb_destroy_result(&again);
    }
}

static int check_result(struct answer *answer, struct error *err)
{
    recover_cause(answer);
    const char *cause = duckdb_result_error(&answer->result);
    return cause ? error_set(err, ERROR_USAGE, "%s", cause) : 0;
}

static int send_result(struct answer *answer, struct error *err)
{
    if (duckdb_execute_prepared_streaming(answer->statement, &answer->result) != DuckDBSuccess)
        return check_result(answer, err) < 0 ? -1 : error_set(err, ERROR_USAGE, "the SQL failed");
    int is_wanted = send_columns(answer, err);
    TRY(is_wanted);
    for (duckdb_data_chunk chunk; is_wanted && (chunk = duckdb_fetch_chunk(answer->result));) {
        is_wanted = chunk_send(answer->channel, chunk, answer->forms, &answer->text);
        duckdb_destroy_data_chunk(&chunk);
    }
    return check_result(answer, err);
}

int answer_query(struct database *database, const char *sql, int channel, struct error *err)
{
    struct answer answer = {.database = database, .channel = channel};
    int result = prepare(&answer, sql, err) < 0 ? -1 : send_result(&answer, err);
    duckdb_destroy_result(&answer.result);
    duckdb_destroy_prepare(&answer.statement);
    buffer_release(&answer.text);
    arena_release(&answer.arena);
    return result;
}
