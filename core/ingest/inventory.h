/* Lists a table's inputs for a run. One host can keep only a few requests to a metadata server in
 * flight, so where there are many hosts and many files, the workers look the files up. */
#pragma once

#include "core/read/listing.h"
#include "core/schedule/pool.h"

enum { INVENTORY_TASK_FILES = 256, INVENTORY_LEAST_FILES = 16 * INVENTORY_TASK_FILES };

/* Gives what input_list_find would. */
int inventory_take(struct pool *pool, const struct table_config *table, struct arena *arena,
                   struct input_list *list, struct error *err) MUST_CHECK;

extern const struct task_kind inventory_task_kind;
