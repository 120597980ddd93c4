/* What fairway and its DuckDB helper, sql/, say to each other. Both are of one build and on one
 * host, so numbers are in the machine's byte order. */
#pragma once

#include "core/base/buffer.h"

#include <stdatomic.h>
#include <stdint.h>

/* Marks a view that stands for a whole stored table, which `fairway apply` can read by name. */
#define SQL_TABLE_COMMENT "a table of the project"
/* In the message of a statement that was right, but whose Python function failed. */
#define SQL_APPLY_FAILED "fairway apply did not succeed"

enum sql_message {
    /* Requests. */
    SQL_LEND,  /* carries a descriptor; the body is the int that it is to become. No reply */
    SQL_QUERY, /* statements, NUL-terminated. SQL_COLUMNS, any SQL_ROWS and SQL_DONE follow */
    SQL_JUDGE, /* text. SQL_DONE follows if it is JSON */
    /* Replies. */
    SQL_COLUMNS, /* of the last statement: a schema, then for each column whether it holds JSON */
    SQL_ROWS,
    SQL_DONE,
    SQL_FAILED, /* DuckDB's message, in place of any other reply */
};

/* The body of SQL_ROWS starts with the count of rows, and then one of these for each column. They
 * give offsets in the body. Values are as in a batch, except that text is a struct cell. */
struct sql_column_place {
    uint64_t valid, values;
};

/* `fd` is a descriptor to send along, or -1. Returns false if the other side is gone. */
bool sql_message_send(int channel, enum sql_message kind, struct bytes body, int fd);
/* Replaces `body`, which TEXT_PADDING readable bytes follow. `fd` and `stop` are optional. Returns
 * the kind, or -1 if the other side is gone or `stop` was set. */
int sql_message_receive(int channel, struct buffer *body, int *fd, const atomic_bool *stop);
