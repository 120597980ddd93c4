/* The master's list of pieces, by partition and in order of rows. */
#pragma once

#include "core/base/interner.h"
#include "core/ingest/assemble/assemble.h"
#include "core/ingest/assemble/piece.h"

struct partition_pieces {
    const char *folder;
    uint64_t kept_rows; /* in files that stay, and so the number of the first new row */
    const struct piece *pieces;
    size_t count;
};

/* A zeroed one is ready for use. */
struct catalog {
    /* Set by catalog_sort, in an order that does not depend on that of the reports. */
    struct partition_pieces *partitions;
    size_t partition_count;

    struct interner folders;
    struct piece *pieces;
    size_t count, capacity;
};

/* Takes a piece_writer's report, and adds `base_order` to each piece's order. */
int catalog_add(struct catalog *catalog, struct bytes report, uint64_t base_order,
                struct error *err) MUST_CHECK;
/* Call it once, after the last report. */
void catalog_sort(struct catalog *catalog, struct output_list kept);
void catalog_release(struct catalog *catalog);
