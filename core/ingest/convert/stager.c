#include "core/ingest/convert/stager.h"

#include "core/ingest/check/checker.h"
#include "core/ingest/convert/number_set.h"
#include "core/ingest/convert/partitioner.h"

struct partition_state {
    uint64_t last_part; /* that had a row in it */
    bool dropped;
};

struct stager {
    const struct table_layout *layout;
    struct batch *batch;
    struct partitioner *partitioner;
    struct checker *checker;
    struct sink *sink; /* NULL when nothing is written */

    const struct interner *only;
    struct interner partitions;
    struct partition_state *states;
    size_t state_count, state_capacity;
    uint32_t *partition_of; /* by row of the batch */
    size_t row_capacity;

    uint64_t part;
    struct number_list fed; /* by this part */
    struct buffer fed_set, findings;
};

struct stager *stager_create(const struct table_config *table, struct schema schema,
                             const struct table_layout *layout, struct error *err)
{
    struct checker *checker = checker_create(table, schema, layout->staging_dir, err);
    if (!checker)
        return NULL;
    struct stager *stager = memory_new(1, sizeof *stager);
    stager->layout = layout;
    stager->batch = batch_create(schema);
    stager->partitioner = partitioner_create(schema, layout->stored.count);
    stager->checker = checker;
    stager->sink = layout->staging_dir && layout->stored.count ? sink_create(layout) : NULL;
    stager->part = 1;
    return stager;
}

void stager_destroy(struct stager *stager)
{
    if (!stager)
        return;
    sink_destroy(stager->sink);
    checker_destroy(stager->checker);
    partitioner_destroy(stager->partitioner);
    batch_destroy(stager->batch);
    interner_release(&stager->partitions);
    free(stager->states);
    free(stager->partition_of);
    free(stager->fed.items);
    buffer_release(&stager->fed_set);
    buffer_release(&stager->findings);
    free(stager);
}

struct batch *stager_batch(struct stager *stager)
{
    return stager->batch;
}

const struct interner *stager_partitions(const struct stager *stager)
{
    return &stager->partitions;
}

void stager_begin_task(struct stager *stager, const struct interner *only)
{
    stager->only = only;
    stager->state_count = 0;
    interner_release(&stager->partitions);
}

void stager_drop_rows(struct stager *stager)
{
    batch_clear(stager->batch);
    partitioner_reset(stager->partitioner);
}

static int flush(struct stager *stager, struct error *err)
{
    if (stager->sink && stager->batch->rows)
        TRY(sink_write(stager->sink, stager->batch, stager->partition_of, &stager->partitions,
                       err));
    stager_drop_rows(stager);
    return 0;
}

static void note_partitions(struct stager *stager, uint32_t *numbers, size_t count)
{
    stager->states = memory_grow(stager->states, &stager->state_capacity, stager->partitions.count,
                                 sizeof *stager->states);
    struct partition_state *states = stager->states;
    for (; stager->state_count < stager->partitions.count; stager->state_count++) {
        struct bytes folder = stager->partitions.items[stager->state_count];
        states[stager->state_count] = (struct partition_state){
            .dropped = stager->only && interner_find(stager->only, folder) == INTERNER_ABSENT};
    }
    for (size_t i = 0; i < count; i++) {
        if (states[numbers[i]].last_part != stager->part) {
            states[numbers[i]].last_part = stager->part;
            number_list_add(&stager->fed, numbers[i]);
        }
    }
    for (size_t i = 0; stager->only && i < count; i++)
        numbers[i] = states[numbers[i]].dropped ? PARTITION_DROPPED : numbers[i];
}

int stager_add_rows(struct stager *stager, size_t count, const uint64_t *lines,
                    uint64_t *fault_line, struct error *err)
{
    struct batch *batch = stager->batch;
    size_t first = batch->rows;
    size_t bad_row = 0;
    batch->rows += count;
    stager->partition_of =
        memory_grow(stager->partition_of, &stager->row_capacity, batch->rows, sizeof(uint32_t));
    if (partitioner_assign(stager->partitioner, batch, first, count, &stager->partitions,
                           stager->partition_of + first, &bad_row, err) < 0) {
        *fault_line = lines[bad_row];
        return -1;
    }
    note_partitions(stager, stager->partition_of + first, count);
    TRY(checker_add_rows(stager->checker, batch, first, count, lines, err));
    return !stager->sink || sink_wants(stager->sink, batch) ? flush(stager, err) : 0;
}

int stager_end_part(struct stager *stager, struct part *part, struct error *err)
{
    stager->fed_set.size = stager->findings.size = 0;
    number_set_put(&stager->fed_set, &stager->fed);
    stager->fed.count = 0;
    stager->part++;
    TRY(checker_end_part(stager->checker, &stager->findings, err));
    part->partitions = buffer_bytes(&stager->fed_set);
    part->findings = buffer_bytes(&stager->findings);
    return 0;
}

int stager_end_task(struct stager *stager, bool keep, struct buffer *receipt, struct error *err)
{
    if (!keep)
        stager_drop_rows(stager);
    TRY(flush(stager, err));
    TRY(checker_end_task(stager->checker, keep && stager->layout->sync_staging, err));
    if (stager->sink && !keep)
        sink_abandon(stager->sink);
    return stager->sink && keep ? sink_finish(stager->sink, receipt, err) : 0;
}
