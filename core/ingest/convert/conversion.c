#include "core/base/file.h"
#include "core/ingest/convert/partitioner.h"
#include "core/ingest/convert/preprocess.h"
#include "core/ingest/convert/state.h"

#include <inttypes.h>

/* Below this, a crash of the host loses less time than syncing would. */
#define SYNC_FROM_BYTES (4ULL << 30)

struct conversion *conversion_create(struct pool *pool, const struct conversion_request *request)
{
    struct conversion *conversion = memory_new(1, sizeof *conversion);
    conversion->pool = pool;
    conversion->request = *request;
    conversion->surveys = memory_new(request->inputs.count, sizeof *conversion->surveys);
    conversion->inputs = memory_new(request->inputs.count, sizeof *conversion->inputs);
    uint64_t total = 0;
    for (size_t i = 0; i < request->inputs.count; i++)
        total += request->inputs.files[i].size;
    conversion->layout = (struct table_layout){
        .output = request->table->output,
        .staging_dir = request->staging_dir,
        .sync_staging = pool_has_many_hosts(pool) || total >= SYNC_FROM_BYTES,
    };
    return conversion;
}

void conversion_destroy(struct conversion *conversion)
{
    if (!conversion)
        return;
    struct error err;
    if (conversion->preprocessed_dir && !conversion->request.staging_dir &&
        folder_remove(conversion->preprocessed_dir, &err) < 0)
        message_print("%s", err.message);
    for (size_t i = 0; i < conversion->filter_count; i++)
        interner_release(&conversion->filters[i]);
    free(conversion->filters);
    free(conversion->filter_digests);
    free(conversion->surveys);
    free(conversion->inputs);
    free(conversion->splits);
    free(conversion->parts);
    free(conversion->partition_of_met);
    free(conversion->receipts);
    free(conversion->fed.items);
    interner_release(&conversion->evidence_set);
    interner_release(&conversion->partitions_met);
    interner_release(&conversion->partitions);
    census_release(&conversion->census);
    shape_destroy(conversion->shape);
    arena_release(&conversion->arena);
    free(conversion);
}

/* Gives the filter's number, from 1. Its digest does not depend on the order of the set. */
static size_t add_filter(struct conversion *conversion, const struct interner *only)
{
    size_t at = conversion->filter_count++;
    conversion->filters = memory_resize(conversion->filters, at + 1, sizeof *conversion->filters);
    conversion->filter_digests =
        memory_resize(conversion->filter_digests, at + 1, sizeof(struct digest));
    conversion->filters[at] = (struct interner){0};
    struct digest sum = {1, 1};
    for (uint32_t i = 0; i < only->count; i++) {
        struct digest item = digest_bytes(only->items[i]);
        sum = (struct digest){sum.low + item.low, sum.high + item.high};
        interner_add(&conversion->filters[at], only->items[i]);
    }
    conversion->filter_digests[at] = sum;
    return at + 1;
}

static int check_partition_columns(const struct conversion *conversion, struct error *err)
{
    const struct shape *shape = conversion->shape;
    const char *table = conversion->request.table->name;
    if (shape->missing_partition) {
        struct buffer names = {0};
        for (size_t i = 0; i < census_count(&conversion->census); i++)
            buffer_format(&names, "%s%s", i ? ", " : "", conversion->census.columns[i].name);
        error_set(err, ERROR_USAGE, "table %s: partition_by names \"%s\", which no input has",
                  table, shape->missing_partition);
        error_hint(err, "the columns are %s", buffer_string(&names));
        buffer_release(&names);
        return -1;
    }
    /* Readers would show the folder's number in place of the column's values. */
    if (conversion->layout.output.salt_rows && schema_find(shape->schema, "salt") >= 0) {
        error_set(err, ERROR_USAGE, "table %s has a column named salt, and salting adds another",
                  table);
        return error_hint(err, "give the column another name under rename, or turn salting off");
    }
    if (shape->stored_count == 0) {
        error_set(err, ERROR_USAGE, "table %s: partition_by names every column", table);
        return error_hint(err, "leave at least one column for the files to hold");
    }
    return 0;
}

/* Columns may be missing only because a header could not be read, and the conversion says why. */
static bool surveyed_every_header(const struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->request.inputs.count; i++) {
        if (conversion->surveys[i].has_fault)
            return false;
    }
    return census_has_text(&conversion->census);
}

static int check_columns(const struct conversion *conversion, struct error *err)
{
    const struct conversion_request *request = &conversion->request;
    if (census_has_text(&conversion->census))
        return check_partition_columns(conversion, err);
    if (request->inputs.count == 0)
        return 0;
    error_set(err, ERROR_DATA, "the file is empty%s%s",
              request->table->read.skip > 0 ? " below the lines of read_options.skip" : "",
              request->inputs.count > 1 ? ", as are all the table's inputs" : "");
    error_hint(err, "check the table's path, and any `files` that pick an archive's members");
    return place_error(request->table, request->inputs.files[0].path, NULL, 0, err);
}

/* Numbers the partitions that the final rows feed. */
static int number_partitions(struct conversion *conversion, struct error *err)
{
    const struct interner *met = &conversion->partitions_met;
    bool *is_fed = memory_new(met->count, sizeof *is_fed);
    for (size_t i = 0; i < conversion->part_count; i++) {
        conversion->fed.count = 0;
        number_set_get(conversion->parts[i].part->partitions, met->count, &conversion->fed);
        for (size_t p = 0; p < conversion->fed.count; p++)
            is_fed[conversion->fed.items[p]] = true;
    }
    interner_release(&conversion->partitions);
    conversion->partition_of_met =
        memory_resize(conversion->partition_of_met, met->count, sizeof(uint32_t));
    for (uint32_t i = 0; i < met->count; i++) {
        if (is_fed[i])
            conversion->partition_of_met[i] = interner_add(&conversion->partitions, met->items[i]);
    }
    free(is_fed);
    return conversion->partitions.count > MAX_PARTITIONS ? too_many_partitions(err) : 0;
}

/* From then on the request's inputs are a copy, in which those read stand for their outputs. */
static int preprocess(struct conversion *conversion, const size_t *inputs, size_t count,
                      struct error *err)
{
    struct conversion_request *request = &conversion->request;
    struct arena *arena = &conversion->arena;
    if (!conversion->preprocessed_dir) {
        conversion->preprocessed_dir =
            request->staging_dir ? arena_format(arena, "%s/preprocessed", request->staging_dir)
                                 : arena_format(arena, "%s/.preprocessed-%016" PRIx64,
                                                request->table->temp_dir, unique_number());
        size_t size = request->inputs.count * sizeof *request->inputs.files;
        request->inputs.files = memcpy(arena_new(arena, size, 1), request->inputs.files, size);
    }
    struct preprocess_request chosen = {request->table, conversion->preprocessed_dir,
                                        request->inputs.files, inputs, count};
    return preprocess_inputs(conversion->pool, &chosen, arena, err);
}

int conversion_read(struct conversion *conversion, const size_t *inputs, size_t count,
                    const struct interner *only, struct error *err)
{
    if (conversion->request.table->preprocess && count)
        TRY(preprocess(conversion, inputs, count, err));
    TRY(conversion_plan(conversion, inputs, count, only ? add_filter(conversion, only) : 0, err));
    if (conversion->shape->missing_partition && surveyed_every_header(conversion))
        return check_partition_columns(conversion, err);
    TRY(conversion_run(conversion, err));
    TRY(check_columns(conversion, err));
    for (size_t i = 0; i < conversion->request.inputs.count; i++)
        conversion->inputs[i].has_facts = false;
    return number_partitions(conversion, err);
}

struct schema conversion_schema(const struct conversion *conversion)
{
    return conversion->shape->schema;
}

const struct table_layout *conversion_layout(const struct conversion *conversion)
{
    return &conversion->layout;
}

const struct interner *conversion_partitions(const struct conversion *conversion)
{
    return &conversion->partitions;
}

const struct bytes *conversion_receipts(struct conversion *conversion, size_t *count)
{
    conversion->receipts =
        memory_resize(conversion->receipts, conversion->split_count, sizeof(struct bytes));
    *count = 0;
    for (size_t i = 0; i < conversion->split_count; i++) {
        if (conversion->splits[i].outcome.receipt.size)
            conversion->receipts[(*count)++] = conversion->splits[i].outcome.receipt;
    }
    return conversion->receipts;
}
