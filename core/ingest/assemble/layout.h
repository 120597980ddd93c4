/* All that the sink and the assembly know of a table. */
#pragma once

#include "core/config/table_config.h"

enum { MAX_PARTITIONS = 100000 };

struct table_layout {
    struct schema stored; /* the columns in the files: no partition columns */
    struct output_options output;
    const char *staging_dir;
    bool sync_staging; /* else checksums alone guard staged work against a host's crash */
};

void table_layout_put(struct buffer *out, const struct table_layout *layout);
/* The result lives in `arena`. Check `in` afterwards. */
struct table_layout table_layout_get(struct wire *in, struct arena *arena);

/* The batch_bytes at which rows are best encoded. */
size_t table_layout_batch_bytes(const struct table_layout *layout);
/* Whether rows become Parquet row groups as they are staged. If not, they are staged plain until
 * each row's place in its partition is known. */
bool table_layout_encodes_early(const struct table_layout *layout);
/* How many rows, from a partition's row number `row`, may share a file before salting or
 * max_records_per_file ends it. The first `kept_rows` are in files that an earlier run wrote. */
uint64_t table_layout_rows_to_cut(const struct table_layout *layout, uint64_t kept_rows,
                                  uint64_t row);
