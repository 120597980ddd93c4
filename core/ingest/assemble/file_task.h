/* The worker's side of a file plan: files are written as drafts, synced, and renamed into place. */
#pragma once

#include <sys/stat.h>

#include "core/ingest/assemble/step.h"

/* Creates, writes and closes the file at `path`. It need not sync it, nor remove it on failure. */
typedef int file_writer(struct step_worker *worker, struct bytes recipe, const char *path,
                        struct error *err);

/* Tells a file from one that replaced it. */
static inline uint64_t file_stamp(const struct stat *info)
{
    return (uint64_t)info->st_mtim.tv_sec * 1000000000 + (uint64_t)info->st_mtim.tv_nsec;
}

/* The whole of a task kind's `run`. The result is each file's size and stamp. */
int file_task_run(struct step_worker *worker, struct bytes task, file_writer *write_file,
                  struct buffer *result, struct error *err) MUST_CHECK;
