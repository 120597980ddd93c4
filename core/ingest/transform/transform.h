/* Makes a table's curated layer from its processed one. The script's rows go to Parquet files in
 * the temp folder, and those are ingested as the inputs of any table are. */
#pragma once

#include "core/ingest/ingest.h"

/* For a table that has a transformation, and is up to date. `is_last` is as for ingest_table. */
int transform_table(struct pool *pool, const struct table_config *table, bool is_last,
                    struct error *err) MUST_CHECK;
/* For a table that has none: removes the result of one that it had. */
int transform_retire(struct pool *pool, const struct table_config *table,
                     struct error *err) MUST_CHECK;
