/* Reads a bucket's shares into a window of memory, in order of rows, and then joins them partition
 * by partition. */
#include "core/ingest/assemble/merge.h"
#include "core/ingest/assemble/share.h"
#include "core/ingest/assemble/step.h"

enum { WINDOW_BYTES = 64 << 20, NO_SHARE = 0 };

struct held_share {
    uint64_t order;
    size_t start, size; /* in the window */
    size_t next;        /* the partition's next share */
};

struct chain {
    size_t first, last;
};

struct merger {
    struct step_worker *worker;
    struct piece_writer *pieces;
    unsigned first_slot, end_slot;
    struct buffer *window;
    struct buffer index;
    struct interner folders;
    struct chain *chains; /* by folder */
    size_t chain_capacity;
    struct held_share *shares; /* numbered from 1 */
    size_t share_count, share_capacity;
};

static void hold_share(struct merger *merger, struct bytes folder, struct held_share share)
{
    size_t number = ++merger->share_count;
    merger->shares = memory_grow(merger->shares, &merger->share_capacity, number + 1, sizeof share);
    merger->shares[number] = share;
    uint32_t known = merger->folders.count;
    uint32_t chain = interner_add(&merger->folders, folder);
    if (chain == known) {
        merger->chains =
            memory_grow(merger->chains, &merger->chain_capacity, known + 1, sizeof(struct chain));
        merger->chains[chain].first = number;
    } else {
        merger->shares[merger->chains[chain].last].next = number;
    }
    merger->chains[chain].last = number;
}

static struct bytes rows_of(const struct merger *merger, const struct held_share *share)
{
    return (struct bytes){merger->window->data + share->start, share->size};
}

static int write_batch(struct merger *merger, struct bytes folder, uint64_t order,
                       struct error *err)
{
    struct batch *batch = merger->worker->batch;
    if (!batch->rows)
        return 0;
    TRY(task_check_stop(merger->worker->env, err));
    TRY(piece_write(merger->pieces, folder, order, batch, (struct selection){.count = batch->rows},
                    err));
    batch_clear(batch);
    return 0;
}

/* The rows from a share up to the next piece. */
static size_t rows_ahead(const struct merger *merger, size_t at)
{
    size_t rows = 0;
    for (; at != NO_SHARE && merger->shares[at].size; at = merger->shares[at].next)
        rows += batch_encoded_rows(rows_of(merger, &merger->shares[at]));
    return rows;
}

static int join_partition(struct merger *merger, uint32_t chain, struct error *err)
{
    struct step_worker *worker = merger->worker;
    struct bytes folder = merger->folders.items[chain];
    size_t batch_limit = table_layout_batch_bytes(&worker->layout);
    uint64_t order = 0;
    for (size_t at = merger->chains[chain].first; at != NO_SHARE; at = merger->shares[at].next) {
        const struct held_share *share = &merger->shares[at];
        struct bytes rows = rows_of(merger, share);
        if (!worker->batch->rows) {
            order = share->order;
            batch_expect(worker->batch, rows_ahead(merger, at));
        }
        if (rows.size)
            TRY(batch_decode(&worker->reader.codec, rows, 0, batch_encoded_rows(rows),
                             worker->batch, err));
        if (!rows.size || batch_bytes(worker->batch) >= batch_limit)
            TRY(write_batch(merger, folder, order, err));
    }
    return write_batch(merger, folder, order, err);
}

static int empty_window(struct merger *merger, struct error *err)
{
    for (uint32_t chain = 0; chain < merger->folders.count; chain++)
        TRY(join_partition(merger, chain, err));
    interner_release(&merger->folders);
    merger->share_count = 0;
    merger->window->size = 0;
    return 0;
}

static int read_shares(struct merger *merger, const struct extent *extents, size_t count,
                       uint64_t order, struct error *err)
{
    struct buffer *window = merger->window;
    size_t full_batches = merger->folders.count * table_layout_batch_bytes(&merger->worker->layout);
    if (window->size >= MIN(full_batches, WINDOW_BYTES))
        TRY(empty_window(merger, err));
    size_t start = window->size;
    TRY(staging_read(&merger->worker->reader.staging, extents, count, window, err));
    struct wire in = wire_open((struct bytes){window->data + start, window->size - start});
    while (in.rest.size) {
        struct bytes folder;
        struct bytes rows = share_get(&in, &folder);
        TRY(wire_check(&in, "a staged file", err));
        size_t at = (size_t)(rows.data - window->data);
        hold_share(merger, folder, (struct held_share){order, at, rows.size, NO_SHARE});
    }
    return 0;
}

static int read_source(struct merger *merger, uint64_t receipt, struct extent index,
                       struct error *err)
{
    merger->index.size = 0;
    TRY(staging_read(&merger->worker->reader.staging, &index, 1, &merger->index, err));
    struct extent run[SLOT_COUNT];
    size_t count = 0;
    uint64_t batch = 0;
    for (struct wire in = wire_open(buffer_bytes(&merger->index)); in.rest.size;) {
        struct index_entry entry = index_entry_get(&in);
        if (entry.slot < merger->first_slot || entry.slot >= merger->end_slot)
            continue;
        if (count && entry.batch != batch) {
            TRY(read_shares(merger, run, count, share_order(receipt, batch), err));
            count = 0;
        }
        batch = entry.batch;
        run[count++] = entry.extent;
    }
    return count ? read_shares(merger, run, count, share_order(receipt, batch), err) : 0;
}

static int merge(struct merger *merger, struct bytes task, struct error *err)
{
    struct wire in = wire_open(task);
    merger->first_slot = (unsigned)wire_get(&in);
    merger->end_slot = (unsigned)wire_get(&in);
    /* Growing step by step would copy the window, and touch twice its memory. */
    uint64_t bytes = wire_get(&in);
    buffer_reserve(merger->window, MIN(bytes, WINDOW_BYTES));
    while (in.rest.size) {
        uint64_t receipt = wire_get(&in);
        struct extent index = extent_get(&in);
        TRY(task_check_stop(merger->worker->env, err));
        TRY(read_source(merger, receipt, index, err));
    }
    TRY(wire_check(&in, "a task", err));
    return empty_window(merger, err);
}

static int run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    struct step_worker *worker = state;
    struct merger merger = {
        .worker = worker,
        .pieces = step_worker_pieces(worker, table_layout_encodes_early(&worker->layout)),
        .window = &worker->bytes,
    };
    int status = merge(&merger, task, err);
    if (status == 0)
        status = piece_writer_finish(merger.pieces, result, err);
    buffer_release(&merger.index);
    interner_release(&merger.folders);
    free(merger.chains);
    free(merger.shares);
    return status;
}

const struct task_kind merge_task_kind = {"merge", step_worker_open, run, step_worker_close};
