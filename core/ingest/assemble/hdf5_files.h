/* Cuts plain pieces into HDF5 files. Finding the cuts means writing the files as drafts, so the
 * tasks of the resulting plan mostly just move those into place. */
#pragma once

#include "core/ingest/assemble/file_plan.h"

int hdf5_files_plan(struct pool *pool, const struct assembly *assembly,
                    const struct catalog *catalog, struct file_plan *plan,
                    struct error *err) MUST_CHECK;

/* Rows are given to a task as the number to skip, the number to take, and the pieces that hold
 * them. A file's recipe is the number of its draft, or 0, and then its rows.
 *
 * A draft task's value is, for each draft, whether it is a sample, and its rows as a counted
 * string. Its result is each draft's number, size and profile. */
