/* Validates rows as they are converted. A part is a span of one member of one input. */
#pragma once

#include "core/config/table_config.h"
#include "core/table/batch.h"

struct checker;

/* Borrows its arguments. Keys for check_unique spill into `staging_dir`, unless that is NULL. The
 * schema may be a guess, so a rule that does not suit it is left for the verdict to refuse. */
struct checker *checker_create(const struct table_config *table, struct schema schema,
                               const char *staging_dir, struct error *err);
void checker_destroy(struct checker *checker);

/* lines[i] is the line of row first + i, counted within the part. */
int checker_add_rows(struct checker *checker, const struct batch *batch, size_t first, size_t count,
                     const uint64_t *lines, struct error *err) MUST_CHECK;
/* Appends the findings of the rows added since the last part; nothing if there are no rules. */
int checker_end_part(struct checker *checker, struct buffer *findings,
                     struct error *err) MUST_CHECK;
/* Finishes the task's spill file, if it has one. */
int checker_end_task(struct checker *checker, bool sync, struct error *err) MUST_CHECK;

/* On the master: adds a part's findings to those of its input, parts in order. `member` is NULL
 * outside archives. */
void findings_add_part(struct buffer *input_findings, struct bytes part_findings,
                       const char *member, uint64_t lines_before);
