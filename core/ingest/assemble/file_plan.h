/* The files that an assembly will write, in any format: their names, and the phase that writes
 * them. */
#pragma once

#include "core/ingest/assemble/catalog.h"

/* Small files share a task, and with it the wait for the disk. */
enum { FILE_TASK_BYTES = 4 << 20, FILE_TASK_FILES = 128 };

struct file_plan;

/* Borrows `assembly`. The list that the plan makes lives in `arena`. */
struct file_plan *file_plan_create(const struct assembly *assembly, struct arena *arena);
void file_plan_destroy(struct file_plan *plan);

/* Adds the file that holds `rows` rows from the partition's row number `first_row`, which counts
 * kept rows too. Add a partition's files in order, and let none cross table_layout_rows_to_cut.
 * `bytes` measures the work of writing it. `recipe` is copied, for the file's writer. */
void file_plan_add(struct file_plan *plan, const struct partition_pieces *partition,
                   uint64_t first_row, uint64_t rows, uint64_t bytes, struct bytes recipe);

/* Writes the files with tasks of `kind`, which call file_task_run, and tells the user if any
 * missed the size target. */
int file_plan_run(struct file_plan *plan, struct pool *pool, const struct task_kind *kind,
                  struct output_list *made, struct error *err) MUST_CHECK;
