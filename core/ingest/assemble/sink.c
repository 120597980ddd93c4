#include "core/ingest/assemble/sink.h"

#include "core/ingest/assemble/piece.h"
#include "core/ingest/assemble/share.h"
#include "core/ingest/assemble/sorter.h"

/* Narrow tables reach this before they reach the layout's bytes. */
enum { MOST_BATCH_ROWS = 1 << 20 };

struct sink {
    const struct table_layout *layout;
    struct sorter sorter;
    struct piece_writer pieces;
    struct batch_splitter splitter;
    struct selection *selections; /* of the shares that stay plain */
    size_t selection_capacity;

    /* Of the current task. */
    uint64_t batch_number;
    struct interner was_big; /* folders whose shares were big in the last batch */
    struct buffer index;
    struct receipt receipt;
};

struct sink *sink_create(const struct table_layout *layout)
{
    struct sink *sink = memory_new(1, sizeof *sink);
    sink->layout = layout;
    piece_writer_init(&sink->pieces, layout, table_layout_encodes_early(layout));
    return sink;
}

void sink_destroy(struct sink *sink)
{
    if (!sink)
        return;
    sorter_release(&sink->sorter);
    piece_writer_release(&sink->pieces);
    batch_splitter_release(&sink->splitter);
    free(sink->selections);
    interner_release(&sink->was_big);
    buffer_release(&sink->index);
    free(sink);
}

bool sink_wants(const struct sink *sink, const struct batch *batch)
{
    return batch->rows >= MOST_BATCH_ROWS ||
           batch_bytes(batch) >= table_layout_batch_bytes(sink->layout);
}

/* From how many rows a share gains too little by a merge to pay for being staged twice. */
static size_t big_share_rows(const struct table_layout *layout, const struct batch *batch)
{
    uint64_t bytes = table_layout_batch_bytes(layout) / 24;
    if (table_layout_encodes_early(layout))
        bytes = MIN(bytes, layout->output.target_bytes);
    return MIN(batch->rows * bytes / MAX(batch_bytes(batch), 1), MOST_BATCH_ROWS / 8);
}

/* Writes the shares that become pieces, and empties their selections. */
static int write_pieces(struct sink *sink, const struct batch *batch,
                        const struct interner *partitions, struct interner *big, struct error *err)
{
    size_t big_rows = big_share_rows(sink->layout, batch);
    for (size_t i = 0; i < sink->sorter.share_count; i++) {
        struct share *share = &sink->sorter.shares[i];
        struct bytes folder = partitions->items[share->partition];
        /* A small share after a big one, such as a task's last, would likely be merged alone. */
        if (share->rows.count >= big_rows)
            interner_add(big, folder);
        else if (interner_find(&sink->was_big, folder) == INTERNER_ABSENT)
            continue;
        TRY(piece_write(&sink->pieces, folder, sink->batch_number, batch, share->rows, err));
        share->rows.count = 0;
    }
    return 0;
}

static void begin_splitting(struct sink *sink, const struct batch *batch)
{
    const struct sorter *sorter = &sink->sorter;
    sink->selections = memory_grow(sink->selections, &sink->selection_capacity, sorter->share_count,
                                   sizeof *sink->selections);
    size_t count = 0;
    for (size_t i = 0; i < sorter->share_count; i++)
        if (sorter->shares[i].rows.count)
            sink->selections[count++] = sorter->shares[i].rows;
    batch_splitter_begin(&sink->splitter, batch, sink->layout->stored.count, sink->selections,
                         count);
}

static void add_share(struct sink *sink, const struct share *share, struct bytes folder)
{
    struct buffer *block = &sink->pieces.staging.pending;
    size_t start = share_begin(block, folder);
    if (share->rows.count)
        batch_splitter_next(&sink->splitter, block);
    share_end(block, start);
    uint64_t *load = &sink->receipt.slot_loads[share->slot];
    *load = MAX(*load, 1) + block->size - start;
}

static int write_blocks(struct sink *sink, const struct interner *partitions, struct error *err)
{
    const struct share *share = sink->sorter.shares;
    const struct share *end = share + sink->sorter.share_count;
    while (share < end) {
        struct index_entry entry = {.batch = sink->batch_number, .slot = share->slot};
        for (; share < end && share->slot == entry.slot; share++)
            add_share(sink, share, partitions->items[share->partition]);
        TRY(staging_seal(&sink->pieces.staging, &entry.extent, err));
        index_entry_put(&sink->index, &entry);
    }
    return 0;
}

int sink_write(struct sink *sink, const struct batch *batch, const uint32_t *partition_of,
               const struct interner *partitions, struct error *err)
{
    sorter_sort(&sink->sorter, partition_of, batch->rows, partitions);
    struct interner big = {0};
    int result = write_pieces(sink, batch, partitions, &big, err);
    interner_release(&sink->was_big);
    sink->was_big = big;
    TRY(result);
    begin_splitting(sink, batch);
    TRY(write_blocks(sink, partitions, err));
    sink->batch_number++;
    return 0;
}

static void end_task(struct sink *sink)
{
    interner_release(&sink->was_big);
    sink->batch_number = 0;
    sink->index.size = sink->pieces.report.size = 0;
    sink->receipt = (struct receipt){0};
}

int sink_finish(struct sink *sink, struct buffer *receipt, struct error *err)
{
    if (sink->index.size)
        TRY(staging_append(&sink->pieces.staging, buffer_bytes(&sink->index), &sink->receipt.index,
                           err));
    receipt_put(receipt, &sink->receipt);
    TRY(piece_writer_finish(&sink->pieces, receipt, err));
    end_task(sink);
    return 0;
}

void sink_abandon(struct sink *sink)
{
    staging_abandon(&sink->pieces.staging);
    end_task(sink);
}

void sink_discard_receipt(const char *staging_dir, struct bytes bytes)
{
    struct receipt receipt;
    struct error ignored;
    if (receipt_get(bytes, &receipt, &ignored) == 0 && receipt.index.size)
        staging_remove(staging_dir, receipt.index.file);
}
