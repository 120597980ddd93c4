/* Runs a table's `preprocess` program on inputs, on the pool, and keeps what it prints. */
#pragma once

#include "core/read/listing.h"
#include "core/schedule/pool.h"

struct preprocess_request {
    const struct table_config *table;
    const char *folder; /* for the outputs; those that it holds already are not made again */
    struct input_file *files;
    const size_t *chosen; /* numbers in `files` */
    size_t chosen_count;
};

/* Gives each chosen file its `content`, in `arena`, and the size and time of that. */
int preprocess_inputs(struct pool *pool, const struct preprocess_request *request,
                      struct arena *arena, struct error *err) MUST_CHECK;

extern const struct task_kind preprocess_task_kind;
