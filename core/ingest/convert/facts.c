/* What is known of each input, summed over its parts. */
#include "core/ingest/check/checker.h"
#include "core/ingest/convert/state.h"

static struct bytes keep_evidence(struct conversion *conversion, struct bytes encoded)
{
    uint32_t number = interner_add(&conversion->evidence_set, encoded);
    return conversion->evidence_set.items[number];
}

int conversion_remember(struct conversion *conversion, size_t input, struct bytes encoded,
                        struct error *err)
{
    uint32_t known = conversion->evidence_set.count;
    conversion->inputs[input].remembered = keep_evidence(conversion, encoded);
    return conversion->evidence_set.count > known ? census_merge(&conversion->census, encoded, err)
                                                  : 0;
}

static struct bytes merge_evidence(struct conversion *conversion, const struct input_state *input)
{
    const struct placed_part *parts = conversion->parts;
    size_t first = input->first_part;
    if (input->part_count == 1)
        return conversion->evidence_set.items[parts[first].part->evidence];
    struct census census = {0};
    struct buffer encoded = {0};
    struct error unused; /* each of these was merged into the table's census before */
    for (size_t i = first; i < first + input->part_count; i++) {
        uint32_t number = parts[i].part->evidence;
        if ((i == first || number != parts[i - 1].part->evidence) &&
            census_merge(&census, conversion->evidence_set.items[number], &unused) < 0)
            break;
    }
    census_put(&encoded, census.columns, census_count(&census));
    struct bytes kept = keep_evidence(conversion, buffer_bytes(&encoded));
    buffer_release(&encoded);
    census_release(&census);
    return kept;
}

static void gather_facts(struct conversion *conversion, struct input_state *input)
{
    struct input_facts facts = {.evidence = input->remembered};
    if (input->part_count || !input->remembered.size)
        facts.evidence = merge_evidence(conversion, input);
    struct buffer checks = {0};
    for (size_t i = input->first_part; i < input->first_part + input->part_count; i++) {
        const struct part *part = conversion->parts[i].part;
        facts.rows += part->rows;
        facts.bad_rows += part->progress.skipped[SKIP_QUARANTINED];
        facts.bad_values += part->bad_values;
        findings_add_part(&checks, part->findings, part->member, conversion->parts[i].lines_before);
    }
    facts.checks = (struct bytes){
        checks.size ? arena_copy(&conversion->arena, checks.data, checks.size) : "", checks.size};
    buffer_release(&checks);
    input->facts = facts;
    input->has_facts = true;
}

struct bytes conversion_evidence(struct conversion *conversion, size_t input)
{
    if (!conversion->inputs[input].has_facts)
        gather_facts(conversion, &conversion->inputs[input]);
    return conversion->inputs[input].facts.evidence;
}

struct input_facts conversion_facts(struct conversion *conversion, size_t input)
{
    struct input_state *state = &conversion->inputs[input];
    struct number_list *fed = &conversion->fed;
    if (!state->has_facts)
        gather_facts(conversion, state);
    fed->count = 0;
    for (size_t i = state->first_part; i < state->first_part + state->part_count; i++) {
        number_set_get(conversion->parts[i].part->partitions, conversion->partitions_met.count,
                       fed);
        number_list_tidy(fed);
    }
    for (size_t i = 0; i < fed->count; i++)
        fed->items[i] = conversion->partition_of_met[fed->items[i]];
    state->facts.partitions = fed->items;
    state->facts.partition_count = fed->count;
    return state->facts;
}
