/* Packs row groups into Parquet files, which workers write by copying them. */
#pragma once

#include "core/ingest/assemble/file_plan.h"

/* The catalog's pieces are row groups, and none crosses table_layout_rows_to_cut. */
void parquet_files_plan(const struct table_layout *layout, const struct catalog *catalog,
                        struct file_plan *plan);
