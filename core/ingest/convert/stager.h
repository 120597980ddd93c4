/* Takes a task's typed rows the rest of the way: partitions, checks and the sink. */
#pragma once

#include "core/ingest/assemble/sink.h"
#include "core/ingest/convert/outcome.h"

struct stager;

/* `schema` is the layout's stored columns, then the partition columns. With no staging_dir in the
 * layout, nothing is written. Borrows its arguments. */
struct stager *stager_create(const struct table_config *table, struct schema schema,
                             const struct table_layout *layout, struct error *err);
void stager_destroy(struct stager *stager);

struct batch *stager_batch(struct stager *stager);
/* Every partition met since the task began. */
const struct interner *stager_partitions(const struct stager *stager);

/* `only`, unless NULL, holds the partitions whose rows are kept. */
void stager_begin_task(struct stager *stager, const struct interner *only);
/* Takes the `count` rows that were filled past the batch's end. On ERROR_DATA, which has no place,
 * *fault_line is the row's. */
int stager_add_rows(struct stager *stager, size_t count, const uint64_t *lines,
                    uint64_t *fault_line, struct error *err) MUST_CHECK;
/* Forgets the rows that are not yet staged, of a task that will not be kept. */
void stager_drop_rows(struct stager *stager);
/* Sets the part's partitions and findings, which are valid until the next call. */
int stager_end_part(struct stager *stager, struct part *part, struct error *err) MUST_CHECK;
/* Appends the receipt if `keep`; else removes what was staged. */
int stager_end_task(struct stager *stager, bool keep, struct buffer *receipt,
                    struct error *err) MUST_CHECK;
