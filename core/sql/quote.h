/* Every name and text that goes into a statement goes through these. */
#pragma once

#include "core/table/type.h"

void sql_put_name(struct buffer *sql, const char *name);
void sql_put_text(struct buffer *sql, const char *text);
/* DuckDB's nearest type. */
void sql_put_type(struct buffer *sql, struct type type);
