/* A DuckDB database in memory, held by a child process: its runtime, its memory and its absence
 * cannot touch the job. The child starts at the first request, and ends with this process. */
#pragma once

#include "core/base/process.h"
#include "core/table/batch.h"

struct sql_limits {
    size_t threads;
    uint64_t memory_bytes;
    const char *temp_dir;    /* where it may spill; NULL: nowhere */
    const char *folder;      /* where relative paths start; NULL: here */
    const atomic_bool *stop; /* optional; a request then fails with ERROR_INTERRUPTED */
};

/* One column of the rows in hand. */
struct sql_column {
    const uint8_t *valid;
    const void *values; /* as in a batch; but for text, cells of sql_session.message */
};

/* Zero it and set the first two members, which are borrowed. */
struct sql_session {
    const char *purpose; /* "reading Parquet", for a build that has no DuckDB */
    struct sql_limits limits;

    struct schema schema; /* of the last query. Types that we lack arrive as text */
    bool *holds_json;     /* by column; nested values arrive as JSON */
    size_t rows;          /* in hand */
    struct buffer message;

    struct process child;
    char *spill_dir;
    bool is_streaming;
    struct arena arena;
};

/* Fails, naming what is missing, if this build has no DuckDB. */
int sql_check_available(const char *purpose, struct error *err) MUST_CHECK;
void sql_release(struct sql_session *session);

/* Lets statements name an open file or folder as sql_lent_path(slot). That path has nothing in it
 * that DuckDB would take for a wildcard, a URL or a partition. The descriptor stays the caller's.
 */
int sql_lend(struct sql_session *session, size_t slot, int fd, struct error *err) MUST_CHECK;
struct short_text sql_lent_path(size_t slot);

/* Runs the statements, and starts on the last one's rows. What DuckDB refuses, here or later, is
 * ERROR_USAGE. Leaving the last query's rows unread costs the session all that it knew. */
int sql_query(struct sql_session *session, const char *statements, struct error *err) MUST_CHECK;
/* Returns 1 with some rows in hand, or 0 at the end. */
int sql_next(struct sql_session *session, struct error *err) MUST_CHECK;
struct sql_column sql_column(const struct sql_session *session, size_t column);
/* Appends the rows in hand to a batch of the session's schema. */
void sql_take_rows(const struct sql_session *session, struct batch *batch);
/* For statements whose rows do not matter. */
int sql_execute(struct sql_session *session, const char *statements, struct error *err) MUST_CHECK;

/* Returns 1 if the text, which is UTF-8, is JSON, and 0 if not. */
int sql_is_json(struct sql_session *session, struct bytes text, struct error *err) MUST_CHECK;
