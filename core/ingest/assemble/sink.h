/* Takes one task's rows, sorts them by partition, and stages them in one file. */
#pragma once

#include "core/base/interner.h"
#include "core/ingest/assemble/layout.h"
#include "core/table/batch.h"

/* Stands for a partition's number to leave a row out. */
#define PARTITION_DROPPED UINT32_MAX

struct sink;

/* Borrows `layout`. One sink serves many tasks in turn; what it stages for a task depends on that
 * task's rows alone. */
struct sink *sink_create(const struct table_layout *layout);
void sink_destroy(struct sink *sink);

/* Whether the batch has grown enough to be written. */
bool sink_wants(const struct sink *sink, const struct batch *batch);

/* Stages the batch's first stored.count columns. partition_of[row] is a number in `partitions`,
 * whose items are folders below the table's, such as "state=CT/year=2021", or "". */
int sink_write(struct sink *sink, const struct batch *batch, const uint32_t *partition_of,
               const struct interner *partitions, struct error *err) MUST_CHECK;

/* Ends the task, and appends the receipt that assemble_files needs. */
int sink_finish(struct sink *sink, struct buffer *receipt, struct error *err) MUST_CHECK;
/* Ends the task, and removes what it staged. */
void sink_abandon(struct sink *sink);
/* Removes the staged file of a receipt that will not be used. */
void sink_discard_receipt(const char *staging_dir, struct bytes bytes);
