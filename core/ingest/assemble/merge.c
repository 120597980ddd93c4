#include "core/ingest/assemble/merge.h"

#include <math.h>

#include "core/ingest/assemble/share.h"
#include "core/ingest/assemble/step.h"

/* These decide where row groups end, so they must not follow the workers' number or memory. */
#define MOST_BAND_BYTES (UINT64_C(16) << 30)
enum {
    MOST_BAND_FILES = 4096, /* a task opens them one after another */
    BUCKETS_WANTED = 32,
    LEAST_BUCKET_BYTES = 2 << 20,
    MOST_BUCKET_BYTES = 48 << 20,
};

struct source {
    struct extent index;
    uint64_t slots[SLOT_COUNT / 64]; /* a bit for each that the index has */
};

struct merge_task {
    size_t first_source, end_source;
    unsigned first_slot, end_slot;
    uint64_t bytes;
};

struct merge_plan {
    struct source *sources; /* by receipt */
    struct merge_task *tasks;
    size_t task_count, task_capacity;
    struct catalog *catalog;
};

struct band {
    size_t first_source, end_source;
    uint64_t bytes, slot_bytes[SLOT_COUNT];
};

/* Enough for each partition to get a good row group from each band. */
static uint64_t band_limit(const struct table_layout *layout, size_t partition_count)
{
    return MIN(MAX(partition_count, 1) * table_layout_batch_bytes(layout) / 2, MOST_BAND_BYTES);
}

static uint64_t bucket_limit(uint64_t band_bytes)
{
    return MIN(MAX(band_bytes / BUCKETS_WANTED, LEAST_BUCKET_BYTES), MOST_BUCKET_BYTES);
}

struct merge_grid merge_grid_estimate(const struct table_layout *layout, size_t partition_count,
                                      double plain_bytes, size_t file_count)
{
    double files = (double)file_count;
    double bands = plain_bytes / (double)band_limit(layout, partition_count);
    bands = MIN(ceil(MAX(bands, files / MOST_BAND_FILES)), files);
    double band_bytes = plain_bytes / bands;
    size_t buckets = (size_t)(band_bytes / (double)bucket_limit((uint64_t)band_bytes)) + 1;
    buckets = MIN(buckets, MIN(partition_count, SLOT_COUNT));
    return (struct merge_grid){(size_t)bands, (size_t)bands * buckets, files / bands};
}

static int compare_tasks(const void *left, const void *right)
{
    const struct merge_task *a = left;
    const struct merge_task *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (int)a->first_slot - (int)b->first_slot;
}

static void add_buckets(struct merge_plan *plan, const struct band *band)
{
    uint64_t limit = bucket_limit(band->bytes);
    size_t first = plan->task_count;
    struct merge_task *task = NULL;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        uint64_t bytes = band->slot_bytes[slot];
        if (!bytes)
            continue;
        if (!task || task->bytes + bytes > limit) {
            plan->tasks =
                memory_grow(plan->tasks, &plan->task_capacity, plan->task_count + 1, sizeof *task);
            task = &plan->tasks[plan->task_count++];
            *task = (struct merge_task){band->first_source, band->end_source, .first_slot = slot};
        }
        task->end_slot = slot + 1;
        task->bytes += bytes;
    }
    /* A hot slot starts first, so that the phase does not end by waiting for it. */
    if (task)
        qsort(plan->tasks + first, plan->task_count - first, sizeof *task, compare_tasks);
}

static void band_add(struct band *band, const struct receipt *receipt, struct source *source)
{
    source->index = receipt->index;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        uint64_t load = receipt->slot_loads[slot];
        if (load) {
            source->slots[slot / 64] |= UINT64_C(1) << slot % 64;
            band->slot_bytes[slot] += load - 1;
            band->bytes += load - 1;
        }
    }
    band->end_source++;
}

static int plan_tasks(struct merge_plan *plan, const struct assembly *assembly, struct error *err)
{
    uint64_t band_bytes = band_limit(assembly->layout, assembly->partition_count);
    struct band band = {0};
    for (size_t i = 0; i < assembly->receipt_count; i++) {
        struct receipt receipt;
        TRY(receipt_get(assembly->receipts[i], &receipt, err));
        TRY(catalog_add(plan->catalog, receipt.report, share_order(i, 0), err));
        band_add(&band, &receipt, &plan->sources[i]);
        if (band.bytes >= band_bytes || i + 1 == assembly->receipt_count ||
            band.end_source - band.first_source == MOST_BAND_FILES) {
            add_buckets(plan, &band);
            band = (struct band){.first_source = i + 1, .end_source = i + 1};
        }
    }
    return 0;
}

static bool has_rows_for(const struct source *source, const struct merge_task *task)
{
    for (unsigned slot = task->first_slot; slot < task->end_slot; slot++)
        if (source->slots[slot / 64] >> slot % 64 & 1)
            return true;
    return false;
}

static void describe(void *arg, size_t index, struct buffer *out)
{
    const struct merge_plan *plan = arg;
    const struct merge_task *task = &plan->tasks[index];
    wire_put(out, task->first_slot);
    wire_put(out, task->end_slot);
    wire_put(out, task->bytes);
    for (size_t i = task->first_source; i < task->end_source; i++) {
        if (has_rows_for(&plan->sources[i], task)) {
            wire_put(out, i);
            extent_put(out, plan->sources[i].index);
        }
    }
}

static int commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    (void)index;
    return catalog_add(((struct merge_plan *)arg)->catalog, result, 0, err);
}

static uint64_t weight(void *arg, size_t index)
{
    return ((const struct merge_plan *)arg)->tasks[index].bytes;
}

int merge_shares(struct pool *pool, const struct assembly *assembly, struct catalog *catalog,
                 struct error *err)
{
    struct merge_plan plan = {.catalog = catalog};
    plan.sources = memory_new(assembly->receipt_count, sizeof *plan.sources);
    int result = plan_tasks(&plan, assembly, err);
    struct phase phase = {
        .kind = &merge_task_kind,
        .task_count = plan.task_count,
        .arg = &plan,
        .describe = describe,
        .commit = commit,
        .weight = weight,
    };
    if (result == 0)
        result = assembly_step_run(pool, assembly, "merge", phase, err);
    free(plan.sources);
    free(plan.tasks);
    return result;
}
