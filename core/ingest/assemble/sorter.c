#include "core/ingest/assemble/sorter.h"

#include "core/ingest/assemble/share.h"
#include "core/ingest/assemble/sink.h"

/* Dropped rows wrap around to cursor 0, so that the loops over rows need no test for them. */
static uint32_t cursor_index(uint32_t partition)
{
    _Static_assert((uint32_t)(PARTITION_DROPPED + 1) == 0, "dropped rows must wrap to 0");
    return partition + 1;
}

static void reserve(struct sorter *sorter, size_t partition_count)
{
    if (partition_count < sorter->cursor_capacity)
        return;
    free(sorter->cursors);
    sorter->cursor_capacity = 2 * partition_count + 1;
    sorter->cursors = memory_new(sorter->cursor_capacity, sizeof *sorter->cursors);
    sorter->shares = memory_resize(sorter->shares, sorter->cursor_capacity, sizeof(struct share));
    sorter->arrivals =
        memory_resize(sorter->arrivals, sorter->cursor_capacity, sizeof(struct share));
}

static size_t run_end(const uint32_t *partition_of, size_t row, size_t row_count)
{
    uint32_t partition = partition_of[row];
    while (row < row_count && partition_of[row] == partition)
        row++;
    return row;
}

/* Lists the partitions in order of arrival, with each one's row count in its cursor. Returns
 * whether each is one run of rows. */
static bool count_rows(struct sorter *sorter, const uint32_t *partition_of, size_t row_count)
{
    uint32_t *cursors = sorter->cursors;
    size_t count = 0;
    size_t row = 0;
    while (row < row_count && !cursors[cursor_index(partition_of[row])]) {
        size_t end = run_end(partition_of, row, row_count);
        sorter->arrivals[count++] = (struct share){partition_of[row], .rows.first = row};
        cursors[cursor_index(partition_of[row])] = (uint32_t)(end - row);
        row = end;
    }
    bool in_runs = row == row_count;
    for (; row < row_count; row++)
        if (cursors[cursor_index(partition_of[row])]++ == 0)
            sorter->arrivals[count++] = (struct share){.partition = partition_of[row]};
    for (size_t i = 0; i < count; i++)
        sorter->arrivals[i].rows.count = cursors[cursor_index(sorter->arrivals[i].partition)];
    sorter->share_count = count;
    return in_runs;
}

static void list_rows(struct sorter *sorter, const uint32_t *partition_of, size_t row_count)
{
    uint32_t *rows = memory_grow(sorter->rows, &sorter->row_capacity, row_count, sizeof *rows);
    uint32_t *cursors = sorter->cursors;
    sorter->rows = rows;
    uint32_t start = 0;
    for (size_t i = 0; i < sorter->share_count; i++) {
        struct share *share = &sorter->arrivals[i];
        share->rows = (struct selection){rows + start, 0, share->rows.count};
        cursors[cursor_index(share->partition)] = start;
        start += (uint32_t)share->rows.count;
    }
    for (size_t row = 0; row < row_count; row++)
        rows[cursors[cursor_index(partition_of[row])]++] = (uint32_t)row;
}

static void order_by_slot(struct sorter *sorter, const struct interner *partitions)
{
    size_t starts[SLOT_COUNT + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < sorter->share_count; i++) {
        struct share share = sorter->arrivals[i];
        sorter->cursors[cursor_index(share.partition)] = 0;
        if (share.partition == PARTITION_DROPPED)
            continue;
        share.slot = folder_slot(partitions->items[share.partition]);
        starts[share.slot + 1]++;
        sorter->arrivals[count++] = share;
    }
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        starts[slot + 1] += starts[slot];
    for (size_t i = 0; i < count; i++)
        sorter->shares[starts[sorter->arrivals[i].slot]++] = sorter->arrivals[i];
    sorter->share_count = count;
}

void sorter_sort(struct sorter *sorter, const uint32_t *partition_of, size_t row_count,
                 const struct interner *partitions)
{
    reserve(sorter, partitions->count);
    if (!count_rows(sorter, partition_of, row_count))
        list_rows(sorter, partition_of, row_count);
    order_by_slot(sorter, partitions);
}

void sorter_release(struct sorter *sorter)
{
    free(sorter->shares);
    free(sorter->arrivals);
    free(sorter->cursors);
    free(sorter->rows);
    *sorter = (struct sorter){0};
}
