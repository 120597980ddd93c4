#include "core/sql/session.h"

#include "core/base/file.h"
#include "core/base/installation.h"
#include "core/sql/protocol.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HELPER "fairway-sql"

enum { FIRST_LENT_FD = 64, EXIT_SECONDS = 2 };

int sql_check_available(const char *purpose, struct error *err)
{
    char *path = helper_path(HELPER);
    bool is_there = path != NULL;
    free(path);
    if (is_there)
        return 0;
    error_set(err, ERROR_USAGE,
              "%s needs DuckDB, and this fairway was built without it (libexec/fairway/" HELPER
              " is missing)",
              purpose);
    return error_hint(err, "build with scripts/build, or give cmake -DDuckDB_ROOT=FOLDER");
}

static void end_child(struct sql_session *session)
{
    struct error ignored;
    process_release(&session->child);
    if (session->spill_dir && folder_remove(session->spill_dir, &ignored) < 0)
        message_print("%s", ignored.message);
    free(session->spill_dir);
    session->spill_dir = NULL;
    session->is_streaming = false;
}

void sql_release(struct sql_session *session)
{
    end_child(session);
    buffer_release(&session->message);
    arena_release(&session->arena);
}

static int start_child(struct sql_session *session, struct error *err)
{
    const struct sql_limits *limits = &session->limits;
    TRY(sql_check_available(session->purpose, err));
    /* A project that is not ours to write can still be queried, in memory. */
    if (limits->temp_dir && folder_create(limits->temp_dir, err) == 0)
        session->spill_dir =
            string_format("%s/.spill-%016" PRIx64, limits->temp_dir, unique_number());
    char threads[24], memory[24];
    snprintf(threads, sizeof threads, "%zu", limits->threads);
    snprintf(memory, sizeof memory, "%" PRIu64 "B", limits->memory_bytes);
    char *path = helper_path(HELPER);
    const char *argv[] = {path, threads, memory, session->spill_dir ? session->spill_dir : "",
                          NULL};
    /* The helper may start `fairway apply`, and that may start mpirun. */
    struct process_options options = {
        .argv = argv, .folder = limits->folder, .has_channel = true, .keeps_mpi_env = true};
    int result = process_start(&session->child, &options, err);
    free(path);
    return result;
}

static int explain_silence(struct sql_session *session, struct error *err)
{
    if (session->limits.stop && atomic_load(session->limits.stop)) {
        error_set(err, ERROR_INTERRUPTED, "stopped");
    } else {
        process_wait(&session->child, EXIT_SECONDS);
        error_set(err, ERROR_SYSTEM, "DuckDB %s", process_exit_text(session->child.exit).text);
    }
    end_child(session);
    return -1;
}

static int request(struct sql_session *session, enum sql_message kind, struct bytes body, int fd,
                   struct error *err)
{
    if (session->is_streaming)
        end_child(session);
    if (!session->child.pid)
        TRY(start_child(session, err));
    return sql_message_send(session->child.channel, kind, body, fd) ? 0
                                                                    : explain_silence(session, err);
}

/* Returns the reply's kind. */
static int receive(struct sql_session *session, struct error *err)
{
    int kind =
        sql_message_receive(session->child.channel, &session->message, NULL, session->limits.stop);
    session->is_streaming = kind == SQL_COLUMNS || kind == SQL_ROWS;
    if (kind == SQL_FAILED)
        return error_set(err, ERROR_USAGE, "%s", buffer_string(&session->message));
    return kind < 0 ? explain_silence(session, err) : kind;
}

int sql_lend(struct sql_session *session, size_t slot, int fd, struct error *err)
{
    int target = FIRST_LENT_FD + (int)slot;
    return request(session, SQL_LEND, (struct bytes){(const char *)&target, sizeof target}, fd,
                   err);
}

struct short_text sql_lent_path(size_t slot)
{
    struct short_text path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%zu", FIRST_LENT_FD + slot);
    return path;
}

int sql_query(struct sql_session *session, const char *statements, struct error *err)
{
    TRY(request(session, SQL_QUERY, (struct bytes){statements, strlen(statements) + 1}, -1, err));
    TRY(receive(session, err));
    struct wire in = wire_open(buffer_bytes(&session->message));
    arena_release(&session->arena);
    session->schema = schema_get(&in, &session->arena);
    session->holds_json = arena_new(&session->arena, session->schema.count, sizeof(bool));
    for (size_t i = 0; i < session->schema.count; i++)
        session->holds_json[i] = wire_get(&in);
    return wire_check(&in, "DuckDB's reply", err);
}

int sql_next(struct sql_session *session, struct error *err)
{
    int kind = receive(session, err);
    TRY(kind);
    session->rows = kind == SQL_ROWS ? *(const uint64_t *)session->message.data : 0;
    return kind == SQL_ROWS;
}

struct sql_column sql_column(const struct sql_session *session, size_t column)
{
    const char *body = session->message.data;
    const struct sql_column_place *places = (const void *)(body + sizeof(uint64_t));
    return (struct sql_column){(const uint8_t *)body + places[column].valid,
                               body + places[column].values};
}

void sql_take_rows(const struct sql_session *session, struct batch *batch)
{
    batch_reserve(batch, session->rows);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct column *column = &batch->columns[i];
        struct sql_column from = sql_column(session, i);
        size_t width = type_width(column->type);
        void *values = (char *)column->values + batch->rows * width;
        memcpy(column->valid + batch->rows, from.valid, session->rows);
        if (type_is_text(column->type))
            texts_add_cells(&column->texts, session->message.data, from.values, from.valid,
                            session->rows, values);
        else
            memcpy(values, from.values, session->rows * width);
    }
    batch->rows += session->rows;
}

int sql_execute(struct sql_session *session, const char *statements, struct error *err)
{
    TRY(sql_query(session, statements, err));
    int found = 0;
    while ((found = sql_next(session, err)) > 0)
        ;
    return found;
}

int sql_is_json(struct sql_session *session, struct bytes text, struct error *err)
{
    TRY(request(session, SQL_JUDGE, text, -1, err));
    if (receive(session, err) >= 0)
        return 1;
    return err->kind == ERROR_USAGE ? 0 : -1;
}
