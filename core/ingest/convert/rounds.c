/* A split guesses where its first record starts, and uses the types known when it began. Each
 * round runs the splits that are not done; then their ends are compared and their types checked,
 * and those that guessed wrong are done again. */
#include "core/ingest/assemble/sink.h"
#include "core/ingest/convert/convert_task.h"
#include "core/ingest/convert/partitioner.h"
#include "core/ingest/convert/rejects.h"
#include "core/ingest/convert/state.h"

enum { TASK_FORMAT = 3 };

struct round {
    struct conversion *conversion;
    bool shape_is_final;
    size_t *splits; /* by task */
    size_t count;
    struct buffer census; /* encoded */
    uint64_t census_changes;
    uint32_t evidence_merged; /* how much of the conversion's set */
    uint64_t bad_rows;
    struct buffer scratch;
};

static const struct reader_progress *first_progress(const struct split *split)
{
    static const struct reader_progress none = {0};
    return split->outcome.part_count ? &split->outcome.parts[0].progress : &none;
}

static bool continues(const struct split *split)
{
    return split->cut.begin > 0;
}

static uint64_t start_of(const struct split *split)
{
    struct span span = split->portions[0].span;
    return span.exact ? span.begin : first_progress(split)->start;
}

/* Whether a done split starts where the one before it stopped, as far as that is known. */
static bool meets_previous(const struct split *split)
{
    return !continues(split) || (split[-1].done && !split[-1].outcome.fault &&
                                 start_of(split) == first_progress(split - 1)->stop);
}

static void put_portions(const struct conversion *conversion, const struct split *split,
                         struct buffer *out)
{
    for (size_t i = 0; i < split->portion_count; i++)
        portion_put(out, &split->portions[i],
                    &conversion->request.inputs.files[split->portions[i].input]);
}

static const struct split *split_of(const struct round *round, size_t index)
{
    return &round->conversion->splits[round->splits[index]];
}

static void describe_task(void *arg, size_t index, struct buffer *task)
{
    struct round *round = arg;
    const struct census *census = &round->conversion->census;
    if (!round->census.size || round->census_changes != census->changes) {
        round->census.size = 0;
        round->census_changes = census->changes;
        census_put(&round->census, census->columns, census_count(census));
    }
    convert_task_put(task, buffer_bytes(&round->census), split_of(round, index)->filter);
    put_portions(round->conversion, split_of(round, index), task);
}

static struct digest identify_task(void *arg, size_t index)
{
    struct round *round = arg;
    const struct split *split = split_of(round, index);
    struct digest filter =
        split->filter ? round->conversion->filter_digests[split->filter - 1] : (struct digest){0};
    round->scratch.size = 0;
    buffer_append(&round->scratch, &filter, sizeof filter);
    if (split->has_stale_fault)
        wire_put(&round->scratch, round->conversion->request.table->read.max_bad_rows);
    put_portions(round->conversion, split, &round->scratch);
    return digest_bytes(buffer_bytes(&round->scratch));
}

static void name_task(void *arg, size_t index, struct buffer *out)
{
    const struct split *split = split_of(arg, index);
    const struct conversion_request *request = &((struct round *)arg)->conversion->request;
    place_put(out, request->table, request->inputs.files[split->portions[0].input].path, NULL, 0);
    if (split->portion_count > 1)
        buffer_format(out, " and %zu more", split->portion_count - 1);
    else if (continues(split))
        buffer_format(out, " from byte %ju", (uintmax_t)split->cut.begin);
}

static uint64_t weigh_task(void *arg, size_t index)
{
    return split_of(arg, index)->size;
}

static uint64_t count_bad_rows(const struct outcome *outcome)
{
    uint64_t count = 0;
    for (size_t i = 0; i < outcome->part_count; i++)
        count += outcome->parts[i].progress.skipped[SKIP_QUARANTINED];
    return count;
}

/* Tasks that have not started then use the wider types at once. */
static int share_evidence(struct round *round, const struct outcome *outcome, struct error *err)
{
    struct conversion *conversion = round->conversion;
    for (size_t i = 0; i < outcome->part_count; i++) {
        uint32_t number = outcome->parts[i].evidence;
        if (!outcome->staged || number >= round->evidence_merged)
            TRY(census_merge(&conversion->census, conversion->evidence_set.items[number], err));
        round->evidence_merged = MAX(round->evidence_merged, number + 1);
    }
    return 0;
}

static bool has_likely_fault(const struct split *split)
{
    return split->done && split->outcome.fault && meets_previous(split);
}

static int commit_task(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct round *round = arg;
    struct conversion *conversion = round->conversion;
    size_t at = round->splits[index];
    struct split *split = &conversion->splits[at];
    TRY(outcome_get(result, &conversion->arena, &conversion->evidence_set,
                    &conversion->partitions_met, &split->outcome, err));
    uint64_t max_bad_rows = conversion->request.table->read.max_bad_rows;
    if (split->outcome.fault && split->outcome.max_bad_rows != max_bad_rows) {
        split->has_stale_fault = true;
        return 0;
    }
    split->done = true;
    if (!split->portions[0].span.exact)
        split->guess = start_of(split);
    /* Attempts that were thrown away count here too, hence the slack. */
    if (conversion->partitions_met.count > 3 * MAX_PARTITIONS)
        return too_many_partitions(err);
    uint64_t bad_rows = count_bad_rows(&split->outcome);
    bool is_sure = meets_previous(split);
    if (!split->outcome.fault && !round->shape_is_final && (is_sure || !bad_rows))
        TRY(share_evidence(round, &split->outcome, err));
    round->bad_rows += is_sure ? bad_rows : 0;
    bool doomed = has_likely_fault(split) ||
                  (at + 1 < conversion->split_count && has_likely_fault(split + 1)) ||
                  round->bad_rows > max_bad_rows;
    return doomed ? PHASE_DRAIN : 0;
}

static struct digest round_identity(const struct round *round)
{
    const struct conversion *conversion = round->conversion;
    const struct table_config *table = conversion->request.table;
    struct digest parts[] = {
        {TASK_FORMAT, 0},
        table_config_digest(table, ASPECT_ROWS),
        table_config_digest(table, ASPECT_LAYOUT),
        table_config_digest(table, ASPECT_CHECKS),
        round->shape_is_final ? conversion->shape->digest : (struct digest){0},
    };
    return digest_bytes((struct bytes){(const char *)parts, sizeof parts});
}

/* Runs the splits before `end` that are not done. */
static int run_round(struct conversion *conversion, size_t end, bool shape_is_final,
                     struct error *err)
{
    struct round round = {.conversion = conversion, .shape_is_final = shape_is_final};
    round.splits = memory_new(end, sizeof *round.splits);
    for (size_t i = 0; i < end; i++) {
        if (!conversion->splits[i].done)
            round.splits[round.count++] = i;
    }
    const struct conversion_request *request = &conversion->request;
    struct buffer context = {0};
    convert_context_put(&context,
                        &(struct convert_context){request->table, request->staging_dir,
                                                  conversion->layout.sync_staging, shape_is_final,
                                                  conversion->filters, conversion->filter_count,
                                                  pool_slots(conversion->pool) >= 2 * round.count});
    struct phase phase = {
        .label = arena_format(&conversion->arena, "%s: %s", request->table->name,
                              shape_is_final ? "widen" : "convert"),
        .kind = &convert_task_kind,
        .context = buffer_bytes(&context),
        .task_count = round.count,
        .identity = request->staging_dir ? round_identity(&round) : (struct digest){0},
        .arg = &round,
        .describe = describe_task,
        .identify = identify_task,
        .commit = commit_task,
        .name = name_task,
        .weight = weigh_task,
    };
    int result = pool_run(conversion->pool, &phase, err);
    buffer_release(&context);
    buffer_release(&round.census);
    buffer_release(&round.scratch);
    free(round.splits);
    return result;
}

/* Going back to the planned span where its guess was right after all keeps the split's bytes
 * independent of the order in which mistakes came to light. */
static void correct_starts(struct conversion *conversion)
{
    for (size_t i = 1; i < conversion->split_count; i++) {
        struct split *split = &conversion->splits[i];
        if (!split->done || meets_previous(split) || !split[-1].done || split[-1].outcome.fault)
            continue;
        uint64_t start = first_progress(split - 1)->stop;
        split->portions[0].span =
            start == split->guess ? split->cut : (struct span){start, split->cut.end, true};
        split->done = false;
    }
}

static void place_split(struct conversion *conversion, const struct split *split)
{
    for (size_t i = 0; i < split->outcome.part_count; i++) {
        const struct part *part = &split->outcome.parts[i];
        struct placed_part placed = {part, split->portions[part->portion].input, 0};
        if (continues(split)) {
            const struct placed_part *before = &conversion->parts[conversion->part_count - 1];
            placed.lines_before = before->lines_before + before->part->progress.lines;
        }
        struct input_state *input = &conversion->inputs[placed.input];
        if (input->part_count++ == 0)
            input->first_part = conversion->part_count;
        conversion->parts = memory_grow(conversion->parts, &conversion->part_capacity,
                                        conversion->part_count + 1, sizeof placed);
        conversion->parts[conversion->part_count++] = placed;
    }
}

static int fail_at(const struct conversion *conversion, const struct placed_part *placed,
                   uint64_t line, struct error *err)
{
    return place_error(conversion->request.table,
                       conversion->request.inputs.files[placed->input].path, placed->part->member,
                       line ? placed->lines_before + line : 0, err);
}

static int check_bad_rows(const struct conversion *conversion, struct error *err)
{
    uint64_t limit = conversion->request.table->read.max_bad_rows;
    uint64_t count = 0;
    const struct placed_part *first = NULL;
    for (size_t i = 0; i < conversion->part_count; i++) {
        count += conversion->parts[i].part->progress.skipped[SKIP_QUARANTINED];
        if (count && !first)
            first = &conversion->parts[i];
    }
    if (!first || count <= limit)
        return 0;
    too_many_bad_rows(limit, "the row is malformed", err);
    return fail_at(conversion, first, first->part->first_bad_line, err);
}

/* Places the parts of every split whose start is sure. The first fault in input order is reported
 * once all before it is done. Gives the end of the splits that are worth running, or 0 if none is
 * left to run. */
static int place_parts(struct conversion *conversion, size_t *end, struct error *err)
{
    for (size_t i = 0; i < conversion->part_count; i++)
        conversion->inputs[conversion->parts[i].input].part_count = 0;
    conversion->part_count = 0;
    bool all_sure = true;
    bool previous_sure = true;
    for (size_t i = 0; i < conversion->split_count; i++) {
        const struct split *split = &conversion->splits[i];
        previous_sure =
            split->done && meets_previous(split) && (previous_sure || !continues(split));
        all_sure &= previous_sure;
        if (!previous_sure)
            continue;
        place_split(conversion, split);
        if (split->outcome.fault && !all_sure) {
            *end = i;
            return 0;
        }
        if (split->outcome.fault) {
            const struct placed_part *last = &conversion->parts[conversion->part_count - 1];
            *err = *split->outcome.fault;
            return fail_at(conversion, last, last->part->progress.error_line, err);
        }
    }
    *end = all_sure ? 0 : conversion->split_count;
    return check_bad_rows(conversion, err);
}

/* Gives how many splits were staged in another shape than the final one, and undoes them. */
static size_t undo_outgrown(struct conversion *conversion)
{
    size_t count = 0;
    for (size_t i = 0; i < conversion->split_count; i++) {
        struct split *split = &conversion->splits[i];
        if (split->outcome.staged && digest_equal(split->outcome.shape, conversion->shape->digest))
            continue;
        if (split->outcome.receipt.size)
            sink_discard_receipt(conversion->request.staging_dir, split->outcome.receipt);
        split->done = false;
        count++;
    }
    return count;
}

static int finish_splits(struct conversion *conversion, bool shape_is_final, struct error *err)
{
    for (;;) {
        size_t end = 0;
        correct_starts(conversion);
        TRY(place_parts(conversion, &end, err));
        if (!shape_is_final)
            TRY(conversion_settle(conversion, err));
        if (end == 0)
            return 0;
        TRY(run_round(conversion, end, shape_is_final, err));
    }
}

int conversion_run(struct conversion *conversion, struct error *err)
{
    TRY(finish_splits(conversion, false, err));
    if (conversion->request.types_only || undo_outgrown(conversion) == 0)
        return 0;
    return finish_splits(conversion, true, err);
}
