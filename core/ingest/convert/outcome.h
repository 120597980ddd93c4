/* What a convert task reports. Whether its fault is real, and whether its rows can be used, is for
 * the master to judge: the task may have guessed its start or the types wrongly. */
#pragma once

#include "core/ingest/convert/portion.h"

/* One member, or one span of it. Lines count from the part's start. */
struct part {
    uint32_t portion;   /* position in the task */
    const char *member; /* NULL outside archives */
    struct reader_progress progress;
    uint64_t rows, bad_values;
    uint64_t first_bad_line; /* of a quarantined row */
    uint32_t evidence;       /* number in a set of encoded censuses */
    struct bytes partitions; /* see number_set.h; numbers in a set of folders */
    struct bytes findings;
};

struct outcome {
    struct digest shape; /* that the rows were staged in */
    bool staged;         /* else some value or column called for another shape */
    struct bytes receipt;
    uint64_t rejects_file; /* 0: none */
    struct error *fault;   /* in the last part, at its error_line; or NULL */
    uint64_t max_bad_rows; /* that the task ran under, which may be the cause of its fault */
    struct part *parts;
    size_t part_count;
};

void part_put(struct buffer *out, const struct part *part);

/* `parts` holds the outcome's part_count encoded parts, whose numbers refer to the two sets. */
void outcome_put(struct buffer *out, const struct outcome *outcome, struct bytes parts,
                 const struct interner *evidence_set, const struct interner *partition_set);
/* The outcome lives in `arena`, renumbered for the two sets, which gain what is new. */
int outcome_get(struct bytes result, struct arena *arena, struct interner *evidence_set,
                struct interner *partition_set, struct outcome *outcome,
                struct error *err) MUST_CHECK;
