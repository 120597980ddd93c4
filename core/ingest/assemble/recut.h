/* Encodes plain pieces as row groups that end just where salting or max_records_per_file ends a
 * file. That can only be done once every piece's row count is known. */
#pragma once

#include "core/ingest/assemble/catalog.h"

/* Replaces the pieces of a sorted catalog, and leaves it sorted. */
int recut_pieces(struct pool *pool, const struct assembly *assembly, struct catalog *catalog,
                 struct error *err) MUST_CHECK;
