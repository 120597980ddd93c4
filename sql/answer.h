/* Answers SQL_QUERY, all but the closing SQL_DONE or SQL_FAILED. */
#pragma once

#include "core/base/buffer.h"
#include "sql/database.h"

int answer_query(struct database *database, const char *sql, int channel,
                 struct error *err) MUST_CHECK;
/* Appends a SELECT of the rows that `from`, a FROM clause, gives, in the types that fairway has. */
int answer_put_typed(struct database *database, const char *from, struct buffer *sql,
                     struct error *err) MUST_CHECK;
