/* A work folder, PROJECT/.fairway/work/NAME, holds one set of tasks and what became of them. The
 * run that made it shares it with the runs that resume or retry it.
 *
 *   inputs    map's inputs: see inputs.h        count     how many tasks there are
 *   journal   each task's receipts              runs      the runs' ids, oldest first
 *   spool-*   long outputs: see spool.h         figures/  what apply's function drew
 *   imports/  see core/base/imports.h
 *
 * Until its tasks have all run, a file beside it, named after the command's identity, names it. */
#pragma once

#include "core/config/table_config.h"

#define WORK_INPUTS "inputs"
#define WORK_JOURNAL "journal"

/* What the journal files receipts under. */
#define RECEIPTS_IDENTITY ((struct digest){1, 0})

/* Results live in `arena`. */
const char *work_path(struct arena *arena, const char *project_dir, const char *name);
/* `chosen`, unless that is NULL. */
const char *work_figure_dir(struct arena *arena, const char *work, const char *chosen);
const char *work_imports_dir(struct arena *arena, const char *work);
/* A file that the tasks, run in `folder`, imported and that has changed since; or NULL. */
const char *work_changed_import(struct arena *arena, const char *work, const char *folder);
/* Makes a new folder, and returns its path. */
const char *work_create(struct arena *arena, const char *project_dir, struct error *err);

/* Lets a later command of this identity find the work, until it is withdrawn. */
int work_offer(const char *work, struct digest identity, struct error *err) MUST_CHECK;
void work_withdraw(const char *work, struct digest identity);
/* The path of the work on offer beside `work`, or NULL. */
const char *work_find_offer(struct arena *arena, const char *work, struct digest identity);

int work_add_run(const char *work, const char *run_id, struct error *err) MUST_CHECK;
struct string_list work_runs(struct arena *arena, const char *work);

int work_set_count(const char *work, size_t count, struct error *err) MUST_CHECK;
/* False until a run has counted the tasks. */
bool work_get_count(const char *work, size_t *count);
