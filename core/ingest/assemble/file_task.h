/* The worker's side of a file plan: files are written as drafts, synced, and renamed into place. */
#pragma once

#include "core/ingest/assemble/step.h"

/* Creates, writes and closes the file at `path`. It need not sync it, nor remove it on failure. */
typedef int file_writer(struct step_worker *worker, struct bytes recipe, const char *path,
                        struct error *err);

/* The whole of a task kind's `run`. */
int file_task_run(struct step_worker *worker, struct bytes task, file_writer *write_file,
                  struct buffer *result, struct error *err) MUST_CHECK;
