/* Groups a batch's rows by partition. */
#pragma once

#include "core/base/interner.h"
#include "core/table/batch.h"

struct share {
    uint32_t partition;
    unsigned slot;
    struct selection rows;
};

/* A zeroed one is ready for use. */
struct sorter {
    /* The result: by slot, then by first row, so partitions' numbers have no effect on it. */
    struct share *shares;
    size_t share_count;

    struct share *arrivals;
    uint32_t *cursors; /* by partition; all zeros between calls */
    size_t cursor_capacity;
    uint32_t *rows;
    size_t row_capacity;
};

/* The arguments are sink_write's. The shares are valid until the next call. */
void sorter_sort(struct sorter *sorter, const uint32_t *partition_of, size_t row_count,
                 const struct interner *partitions);
void sorter_release(struct sorter *sorter);
