/* run --dry-run: reads and checks every input, and describes the table on stdout. */
#pragma once

#include "core/ingest/changes.h"

int preview_table(struct pool *pool, struct store *store, struct changes *changes,
                  struct error *err) MUST_CHECK;
