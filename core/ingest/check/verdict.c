#include "core/ingest/check/verdict.h"

#include <inttypes.h>

#include "core/ingest/check/keep.h"
#include "core/ingest/check/key.h"
#include "core/ingest/check/report.h"
#include "core/ingest/check/rule.h"
#include "core/ingest/check/unique.h"

/* A part that has keys. */
struct keyed_part {
    struct row_place before; /* the line before its first */
    struct key_extent keys;
    uint64_t ordinal_base;
};

/* One rule's tallies, summed over the table. */
struct total {
    uint64_t offenders;
    size_t shown;
    struct row_place places[MAX_PLACES];
    struct bytes values[MAX_PLACES];

    struct keyed_part *parts; /* in input order */
    size_t part_count, part_capacity;
    uint64_t ordinals;
};

struct verdict {
    struct pool *pool;
    const struct verdict_request *request;
    struct rule_list rules;
    struct total *totals;
    struct interner kept_files, staged_files;
    struct report report;
};

static void total_add(struct total *total, const struct tally *tally, struct row_place before)
{
    for (size_t i = 0; i < tally->offenders && total->shown < MAX_PLACES; i++) {
        total->places[total->shown] = before;
        total->places[total->shown].line += tally->first[i].line;
        total->values[total->shown++] = tally->first[i].value;
    }
    total->offenders += tally->offenders;
    if (!tally->keys.file)
        return;
    total->parts = memory_grow(total->parts, &total->part_capacity, total->part_count + 1,
                               sizeof *total->parts);
    total->parts[total->part_count++] = (struct keyed_part){before, tally->keys, total->ordinals};
    total->ordinals += tally->keys.span;
}

static int sum_input(struct verdict *verdict, const struct checked_input *input, uint64_t mark,
                     struct error *err)
{
    struct findings_reader reader = findings_open(input->findings, mark);
    struct tally tally;
    int more;
    while ((more = findings_next(&reader, &tally, err)) > 0 && tally.rule < verdict->rules.count)
        total_add(&verdict->totals[tally.rule], &tally,
                  (struct row_place){input->path, reader.member, reader.lines_before});
    if (more == 0 && reader.rows == input->rows)
        return 0;
    if (more >= 0)
        error_set(err, ERROR_FAILED, "not all of its rows were validated");
    error_prefix(err, "%s", input->path);
    return error_hint(err, "run with --force to read it again");
}

static struct row_place place_of_ordinal(const struct total *total, uint64_t ordinal)
{
    const struct keyed_part *part = &total->parts[total->part_count - 1];
    while (part > total->parts && part->ordinal_base >= ordinal)
        part--;
    struct row_place place = part->before;
    place.line += ordinal - part->ordinal_base;
    return place;
}

static int compare_keys(struct verdict *verdict, const struct rule *rule, const struct total *total,
                        struct duplicates *found, struct error *err)
{
    const struct verdict_request *request = verdict->request;
    char *label = string_format("%s: check that %s is unique", request->table->name, rule->column);
    struct key_comparison comparison = {label, request->staging_dir, request->keep_dir,
                                        .spans =
                                            memory_new(total->part_count, sizeof *comparison.spans),
                                        .span_count = total->part_count};
    for (size_t i = 0; i < total->part_count; i++) {
        struct key_extent keys = total->parts[i].keys;
        bool kept = interner_find(&verdict->kept_files, id_bytes(&keys.file)) != INTERNER_ABSENT;
        if (!kept)
            interner_add(&verdict->staged_files, id_bytes(&keys.file));
        comparison.spans[i] =
            (struct key_span){keys.file, keys.base, keys.span, total->parts[i].ordinal_base, kept};
        comparison.keys += keys.count;
        comparison.bytes += keys.bytes;
    }
    int status = unique_compare(verdict->pool, &comparison, found, err);
    free(comparison.spans);
    free(label);
    return status;
}

static void report_rule(struct report *report, const struct rule *rule, uint64_t rows)
{
    struct buffer fault = {0};
    if (rule->kind == RULE_NULLS)
        buffer_format(&fault, "is null");
    else if (rule->kind == RULE_VALUES)
        buffer_format(&fault, "holds a value that is not listed");
    else if (rule->kind == RULE_PATTERN)
        buffer_format(&fault, "does not match %s", rule->expression);
    else if (rule->kind == RULE_UNIQUE)
        buffer_format(&fault, "repeats an earlier value");
    else if (rule->range->min && rule->range->max)
        buffer_format(&fault, "is not between %s and %s", rule->range->min, rule->range->max);
    else
        buffer_format(&fault, "is not at %s %s", rule->range->min ? "least" : "most",
                      rule->range->min ? rule->range->min : rule->range->max);
    report_failure(report, rule_name(rule), "in %" PRIu64 " row%s, column %s %s", rows,
                   plural(rows), quoted_text(bytes_of(rule->column)).text, buffer_string(&fault));
    buffer_release(&fault);
}

static int judge_unique(struct verdict *verdict, const struct rule *rule, const struct total *total,
                        struct error *err)
{
    if (!verdict->request->staging_dir)
        return 0;
    struct duplicates found;
    TRY(compare_keys(verdict, rule, total, &found, err));
    if (found.repeats)
        report_rule(&verdict->report, rule, found.repeats);
    for (size_t i = 0; i < found.shown; i++) {
        const struct repeat *repeat = &found.first[i];
        struct buffer text = {0};
        key_format((struct bytes){repeat->key, repeat->key_size}, rule->type, &text);
        struct bytes value = buffer_bytes(&text);
        struct row_place earlier = place_of_ordinal(total, repeat->first_ordinal);
        report_place(&verdict->report, place_of_ordinal(total, repeat->ordinal), rule->column,
                     &value, &earlier);
        buffer_release(&text);
    }
    return 0;
}

static int judge_rule(struct verdict *verdict, struct rule *rule, const struct total *total,
                      struct error *err)
{
    if (rule_bind(rule, verdict->request->schema, err) < 0) {
        report_failure(&verdict->report, rule_name(rule), "%s", err->message);
        return 0;
    }
    if (rule->kind == RULE_UNIQUE)
        return judge_unique(verdict, rule, total, err);
    if (total->offenders)
        report_rule(&verdict->report, rule, total->offenders);
    for (size_t i = 0; i < total->shown; i++)
        report_place(&verdict->report, total->places[i], rule->column,
                     rule->kind == RULE_NULLS ? NULL : &total->values[i], NULL);
    return 0;
}

static int judge_table(struct verdict *verdict, struct error *err)
{
    const struct verdict_request *request = verdict->request;
    uint64_t mark = rules_mark(request->table);
    for (size_t i = 0; i < request->input_count && verdict->rules.count; i++)
        TRY(sum_input(verdict, &request->inputs[i], mark, err));
    if (request->staging_dir && request->table->validations.unique.count)
        TRY(kept_files_list(request->keep_dir, &verdict->kept_files, err));

    report_shape(&verdict->report, request);
    for (size_t i = 0; i < verdict->rules.count; i++)
        TRY(judge_rule(verdict, &verdict->rules.items[i], &verdict->totals[i], err));
    TRY(report_conclude(&verdict->report, request->table->name, err));
    return key_files_keep(verdict->pool, request, &verdict->staged_files, err);
}

int verdict_reach(struct pool *pool, const struct verdict_request *request, struct error *err)
{
    struct verdict verdict = {pool, request, .rules = rule_list_of(&request->table->validations)};
    verdict.totals = memory_new(verdict.rules.count, sizeof *verdict.totals);
    int status = judge_table(&verdict, err);
    for (size_t i = 0; i < verdict.rules.count; i++)
        free(verdict.totals[i].parts);
    free(verdict.totals);
    rule_list_release(&verdict.rules);
    interner_release(&verdict.kept_files);
    interner_release(&verdict.staged_files);
    buffer_release(&verdict.report.text);
    return status;
}
