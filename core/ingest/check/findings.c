#include "core/ingest/check/findings.h"

#include "core/ingest/check/checker.h"

/* Covers the order of rules, and the layout and hashing of key files. */
enum { FINDINGS_VERSION = 1 };

uint64_t rules_mark(const struct table_config *table)
{
    return table_config_digest(table, ASPECT_CHECKS).low;
}

void part_put_head(struct buffer *out, uint64_t mark, uint64_t rows)
{
    wire_put(out, mark);
    wire_put(out, rows);
}

void tally_put(struct buffer *out, const struct tally *tally)
{
    if (!tally->offenders && !tally->keys.file)
        return;
    wire_put(out, tally->rule);
    wire_put(out, tally->offenders);
    for (size_t i = 0; i < MIN(tally->offenders, MAX_PLACES); i++) {
        wire_put(out, tally->first[i].line);
        wire_put_bytes(out, tally->first[i].value);
    }
    wire_put(out, tally->keys.file);
    wire_put(out, tally->keys.base);
    wire_put(out, tally->keys.span);
    wire_put(out, tally->keys.count);
    wire_put(out, tally->keys.bytes);
}

static void tally_get(struct wire *in, struct tally *tally)
{
    tally->rule = wire_get(in);
    tally->offenders = wire_get(in);
    for (size_t i = 0; i < MIN(tally->offenders, MAX_PLACES); i++) {
        tally->first[i].line = wire_get(in);
        tally->first[i].value = wire_get_bytes(in);
    }
    tally->keys.file = wire_get(in);
    tally->keys.base = wire_get(in);
    tally->keys.span = wire_get(in);
    tally->keys.count = wire_get(in);
    tally->keys.bytes = wire_get(in);
}

void findings_add_part(struct buffer *input_findings, struct bytes part_findings,
                       const char *member, uint64_t lines_before)
{
    if (!part_findings.size)
        return;
    wire_put(input_findings, FINDINGS_VERSION);
    wire_put_string(input_findings, member);
    wire_put(input_findings, lines_before);
    wire_put_bytes(input_findings, part_findings);
}

struct findings_reader findings_open(struct bytes findings, uint64_t mark)
{
    return (struct findings_reader){.mark = mark, .parts = wire_open(findings)};
}

static int part_get(struct findings_reader *reader, struct error *err)
{
    if (wire_get(&reader->parts) != FINDINGS_VERSION)
        return error_set(err, ERROR_FAILED, "it was validated by a newer release of fairway");
    reader->member = wire_get_string(&reader->parts);
    reader->lines_before = wire_get(&reader->parts);
    reader->tallies = wire_open(wire_get_bytes(&reader->parts));
    TRY(wire_check(&reader->parts, "the record of its validation", err));
    if (wire_get(&reader->tallies) != reader->mark)
        return error_set(err, ERROR_FAILED,
                         "it was validated by other rules than the table has now");
    reader->rows += wire_get(&reader->tallies);
    return 0;
}

int findings_next(struct findings_reader *reader, struct tally *tally, struct error *err)
{
    while (!reader->tallies.rest.size) {
        if (!reader->parts.rest.size)
            return 0;
        TRY(part_get(reader, err));
    }
    tally_get(&reader->tallies, tally);
    TRY(wire_check(&reader->tallies, "the record of its validation", err));
    return 1;
}
