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
    struct buffer slot_bytes, plain;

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
    buffer_release(&sink->slot_bytes);
    buffer_release(&sink->plain);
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
    uint64_t bytes = table_layout_batch_bytes(layout) / 4;
    if (table_layout_encodes_early(layout))
        bytes = MIN(bytes, layout->output.target_bytes);
    return MIN(batch->rows * bytes / MAX(batch_bytes(batch), 1), MOST_BATCH_ROWS / 4);
}

static int add_share(struct sink *sink, const struct batch *batch, const struct share *share,
                     struct bytes folder, bool is_piece, struct error *err)
{
    sink->plain.size = 0;
    if (is_piece)
        TRY(piece_write(&sink->pieces, folder, sink->batch_number, batch, share->rows, err));
    else
        batch_encode(&sink->pieces.codec, batch, sink->layout->stored.count, share->rows,
                     &sink->plain);
    wire_put_bytes(&sink->slot_bytes, folder);
    wire_put_bytes(&sink->slot_bytes, buffer_bytes(&sink->plain));
    uint64_t *load = &sink->receipt.slot_loads[share->slot];
    *load = MAX(*load, 1) + sink->plain.size;
    return 0;
}

static int end_slot(struct sink *sink, unsigned slot, struct error *err)
{
    struct index_entry entry = {.batch = sink->batch_number, .slot = slot};
    TRY(staging_append(&sink->pieces.staging, buffer_bytes(&sink->slot_bytes), &entry.extent, err));
    index_entry_put(&sink->index, &entry);
    sink->slot_bytes.size = 0;
    return 0;
}

int sink_write(struct sink *sink, const struct batch *batch, const uint32_t *partition_of,
               const struct interner *partitions, struct error *err)
{
    struct sorter *sorter = &sink->sorter;
    sorter_sort(sorter, partition_of, batch->rows, partitions);
    size_t big_rows = big_share_rows(sink->layout, batch);
    struct interner big = {0};
    int result = 0;
    for (size_t i = 0; i < sorter->share_count && result == 0; i++) {
        const struct share *share = &sorter->shares[i];
        struct bytes folder = partitions->items[share->partition];
        bool is_big = share->rows.count >= big_rows;
        if (is_big)
            interner_add(&big, folder);
        /* A small share after a big one, such as a task's last, would likely be merged alone. */
        bool is_piece = is_big || interner_find(&sink->was_big, folder) != INTERNER_ABSENT;
        result = add_share(sink, batch, share, folder, is_piece, err);
        if (result == 0 && (i + 1 == sorter->share_count || share[1].slot != share->slot))
            result = end_slot(sink, share->slot, err);
    }
    interner_release(&sink->was_big);
    sink->was_big = big;
    sink->batch_number++;
    return result;
}

static void end_task(struct sink *sink)
{
    interner_release(&sink->was_big);
    sink->batch_number = 0;
    sink->index.size = sink->slot_bytes.size = sink->pieces.report.size = 0;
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
