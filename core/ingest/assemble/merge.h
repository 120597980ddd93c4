/* Joins the small shares of each partition into pieces. The tasks form a grid: a band is a run of
 * staging files, and a bucket is a range of slots. */
#pragma once

#include "core/ingest/assemble/catalog.h"

/* Adds to the catalog the pieces that the receipts list, and those that merging makes. */
int merge_shares(struct pool *pool, const struct assembly *assembly, struct catalog *catalog,
                 struct error *err) MUST_CHECK;

/* About what merge_shares would do with shares that are spread evenly over the staging files. */
struct merge_grid {
    size_t band_count, task_count;
    double files_per_task;
};

struct merge_grid merge_grid_estimate(const struct table_layout *layout, size_t partition_count,
                                      double plain_bytes, size_t file_count);

/* A task's value is its first slot and the one after its last; then, for each staging file to read,
 * the number of its receipt and the extent of its index. Its result is a piece_writer's report. */
