/* What the assembly's phases have in common, on the master and on a worker. */
#pragma once

#include "core/ingest/assemble/assemble.h"
#include "core/ingest/assemble/piece.h"

/* Runs a phase, after filling in its label, its context, and an identity that covers the one given,
 * the layout and every task's value. So `describe` must give the same bytes at every call. */
int assembly_step_run(struct pool *pool, const struct assembly *assembly, const char *verb,
                      struct phase phase, struct error *err) MUST_CHECK;

/* A task slot's state in any such phase. */
struct step_worker {
    const struct task_env *env;
    struct table_layout layout;
    const char *tree_dir, *draft_dir;
    struct piece_reader reader;
    struct piece_writer writer; /* see step_worker_pieces */
    struct batch *batch;        /* of the stored columns */
    struct buffer bytes;        /* for a task's own use */
    struct arena arena;
};

/* A task kind's `open` and `close`. */
void *step_worker_open(struct bytes context, const struct task_env *env, struct error *err);
void step_worker_close(void *state);
/* The worker's piece writer, which the first call sets up. */
struct piece_writer *step_worker_pieces(struct step_worker *worker, bool encodes);
