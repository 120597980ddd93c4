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
