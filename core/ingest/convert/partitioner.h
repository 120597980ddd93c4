/* Finds each row's partition, and names it only once. */
#pragma once

#include "core/base/interner.h"
#include "core/table/batch.h"

struct partitioner;

/* The partition columns are those of the schema from `first_column` on. Borrows the schema. */
struct partitioner *partitioner_create(struct schema schema, size_t first_column);
void partitioner_destroy(struct partitioner *partitioner);

/* Stores in numbers[i] the number in `partitions` of the folder for row first + i. Fails with
 * ERROR_DATA, no place and the i at fault in *bad_row. */
int partitioner_assign(struct partitioner *partitioner, const struct batch *batch, size_t first,
                       size_t count, struct interner *partitions, uint32_t *numbers,
                       size_t *bad_row, struct error *err) MUST_CHECK;
/* Call whenever the batch is cleared, since its text codes then mean something else. */
void partitioner_reset(struct partitioner *partitioner);

int too_many_partitions(struct error *err);
