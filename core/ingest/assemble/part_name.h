/* Names output files: [partition/][salt=N/]part-00000.parquet. */
#pragma once

#include "core/base/interner.h"
#include "core/config/table_config.h"

/* A zeroed one is ready for use. */
struct part_namer {
    struct interner folders;
    uint64_t *next_parts; /* by folder */
    size_t capacity;
};

/* Makes later names in this file's folder come after its own. */
void part_namer_keep(struct part_namer *namer, const char *path);
/* The path, in `arena`, of the next file of the folder that holds the partition's row number
 * `first_row`. Within a folder, names sort in the order in which they were given. */
const char *part_namer_next(struct part_namer *namer, const struct output_options *output,
                            const char *partition, uint64_t first_row, struct arena *arena);
void part_namer_release(struct part_namer *namer);
