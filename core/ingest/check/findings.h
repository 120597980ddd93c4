/* What the rules found in an input, as the manifest stores it: a series of parts, each with a
 * tally for every rule that has something to say. */
#pragma once

#include "core/config/table_config.h"

enum { MAX_PLACES = 5, MAX_SHOWN_VALUE_BYTES = 200 };

/* Where a part's keys are: those of the file with positions in (base, base + span]. A position less
 * `base` is a line of the part. */
struct key_extent {
    uint64_t file; /* 0 when there are no keys */
    uint64_t base, span;
    uint64_t count, bytes;
};

struct offence {
    uint64_t line;
    struct bytes value;
};

struct tally {
    size_t rule;
    uint64_t offenders;
    struct offence first[MAX_PLACES]; /* as many as there are offenders */
    struct key_extent keys;
};

/* Stands for the table's rules, so that findings are never judged by other rules than made them. */
uint64_t rules_mark(const struct table_config *table);

/* A part is its head, then its tallies. */
void part_put_head(struct buffer *out, uint64_t mark, uint64_t rows);
void tally_put(struct buffer *out, const struct tally *tally);

/* Walks the tallies of one input. */
struct findings_reader {
    uint64_t mark;
    struct wire parts, tallies;
    const char *member;    /* of the current part, or NULL */
    uint64_t lines_before; /* the current part */
    uint64_t rows;         /* of the parts so far */
};

struct findings_reader findings_open(struct bytes findings, uint64_t mark);
/* Returns 1 with a tally that points into the findings, or 0 at their end. Fails on findings of
 * another version or mark. */
int findings_next(struct findings_reader *reader, struct tally *tally,
                  struct error *err) MUST_CHECK;
