/* Answers SQL_QUERY, all but the closing SQL_DONE or SQL_FAILED. */
#pragma once

#include "sql/database.h"

int answer_query(struct database *database, const char *sql, int channel,
                 struct error *err) MUST_CHECK;
