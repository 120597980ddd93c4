/* Runs `fairway apply` for a statement, and keeps its result as a Parquet file. */
#pragma once

#include "core/base/memory.h"
#include "sql/database.h"

/* Set the first two members, and zero the rest. For the thread that binds statements. */
struct applier {
    struct database *database;
    const char *spill_dir; /* holds the files, and is removed with the session; may be empty */

    const char *folder; /* the same, as a path with no wildcard in it */
    struct applied *latest;
    struct arena arena;
};

/* `request` is the JSON that orchestrator/apply_macros.sql builds. Returns a SELECT of the result,
 * which lives as long as the applier. However often a statement is bound, it gets one run. */
const char *apply_run(struct applier *applier, const char *request, struct error *err);
