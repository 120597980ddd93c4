#include "core/ingest/convert/outcome.h"

#include "core/ingest/convert/number_set.h"

void part_put(struct buffer *out, const struct part *part)
{
    const struct reader_progress *progress = &part->progress;
    wire_put(out, part->portion);
    wire_put_string(out, part->member);
    wire_put(out, progress->start);
    wire_put(out, progress->stop);
    wire_put(out, progress->lines);
    wire_put(out, progress->error_line);
    wire_put(out, progress->has_int96);
    for (size_t i = 0; i < SKIP_REASON_COUNT; i++)
        wire_put(out, progress->skipped[i]);
    wire_put(out, part->rows);
    wire_put(out, part->bad_values);
    wire_put(out, part->first_bad_line);
    wire_put(out, part->evidence);
    wire_put_bytes(out, part->partitions);
    wire_put_bytes(out, part->findings);
}

/* The part points into `in`. */
static struct part part_get(struct wire *in)
{
    struct part part = {.portion = (uint32_t)wire_get(in)};
    part.member = wire_get_string(in);
    part.progress.start = wire_get(in);
    part.progress.stop = wire_get(in);
    part.progress.lines = wire_get(in);
    part.progress.error_line = wire_get(in);
    part.progress.has_int96 = wire_get(in);
    for (size_t i = 0; i < SKIP_REASON_COUNT; i++)
        part.progress.skipped[i] = wire_get(in);
    part.rows = wire_get(in);
    part.bad_values = wire_get(in);
    part.first_bad_line = wire_get(in);
    part.evidence = (uint32_t)wire_get(in);
    part.partitions = wire_get_bytes(in);
    part.findings = wire_get_bytes(in);
    return part;
}

static void set_put(struct buffer *out, const struct interner *set)
{
    wire_put(out, set->count);
    for (uint32_t i = 0; i < set->count; i++)
        wire_put_bytes(out, set->items[i]);
}

/* Gives each item's number in `set`. */
static struct number_list set_get(struct wire *in, struct interner *set)
{
    struct number_list numbers = {0};
    for (size_t count = wire_get_count(in); count > 0; count--)
        number_list_add(&numbers, interner_add(set, wire_get_bytes(in)));
    return numbers;
}

void outcome_put(struct buffer *out, const struct outcome *outcome, struct bytes parts,
                 const struct interner *evidence_set, const struct interner *partition_set)
{
    wire_put(out, outcome->shape.low);
    wire_put(out, outcome->shape.high);
    wire_put(out, outcome->staged);
    wire_put_bytes(out, outcome->receipt);
    wire_put(out, outcome->rejects_file);
    wire_put(out, outcome->max_bad_rows);
    wire_put(out, outcome->fault != NULL);
    if (outcome->fault)
        wire_put_error(out, outcome->fault);
    set_put(out, evidence_set);
    set_put(out, partition_set);
    wire_put(out, outcome->part_count);
    buffer_append(out, parts.data, parts.size);
}

static struct bytes keep(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){bytes.size ? arena_copy(arena, bytes.data, bytes.size) : "", bytes.size};
}

static void parts_get(struct wire *in, struct arena *arena, struct number_list evidence_numbers,
                      struct number_list partition_numbers, struct outcome *outcome)
{
    struct number_list fed = {0};
    struct buffer encoded = {0};
    outcome->part_count = wire_get_count(in);
    outcome->parts = arena_new(arena, outcome->part_count, sizeof *outcome->parts);
    for (size_t i = 0; i < outcome->part_count; i++) {
        struct part part = part_get(in);
        if (part.evidence >= evidence_numbers.count) {
            in->broken = true;
            break;
        }
        fed.count = encoded.size = 0;
        number_set_get(part.partitions, (uint32_t)partition_numbers.count, &fed);
        for (size_t p = 0; p < fed.count && partition_numbers.items; p++)
            fed.items[p] = partition_numbers.items[fed.items[p]];
        number_set_put(&encoded, &fed);
        part.partitions = keep(arena, buffer_bytes(&encoded));
        part.evidence = evidence_numbers.items[part.evidence];
        part.findings = keep(arena, part.findings);
        part.member = part.member ? keep(arena, bytes_of(part.member)).data : NULL;
        outcome->parts[i] = part;
    }
    free(fed.items);
    buffer_release(&encoded);
}

int outcome_get(struct bytes result, struct arena *arena, struct interner *evidence_set,
                struct interner *partition_set, struct outcome *outcome, struct error *err)
{
    struct wire in = wire_open(result);
    *outcome = (struct outcome){.shape.low = wire_get(&in)};
    outcome->shape.high = wire_get(&in);
    outcome->staged = wire_get(&in);
    outcome->receipt = keep(arena, wire_get_bytes(&in));
    outcome->rejects_file = wire_get(&in);
    outcome->max_bad_rows = wire_get(&in);
    if (wire_get(&in)) {
        outcome->fault = arena_new(arena, 1, sizeof *outcome->fault);
        wire_get_error(&in, outcome->fault);
    }
    struct number_list evidence_numbers = set_get(&in, evidence_set);
    struct number_list partition_numbers = set_get(&in, partition_set);
    parts_get(&in, arena, evidence_numbers, partition_numbers, outcome);
    free(evidence_numbers.items);
    free(partition_numbers.items);
    return wire_check(&in, "a conversion's result", err);
}
