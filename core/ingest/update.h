/* One attempt to bring a table that has changes up to date. Its steps are in update*.c. */
#pragma once

#include "core/ingest/changes.h"
#include "core/ingest/convert/conversion.h"

struct update {
    struct pool *pool;
    struct store *store;
    struct changes *changes;
    bool is_last; /* no table follows in this job */

    const char *staging_dir; /* NULL in a dry run */
    struct conversion_request request;
    struct conversion *conversion;
    struct interner rebuilt; /* the partitions whose files go, unless all do */
    struct manifest next;
    size_t files_written;
    struct arena arena;
};

/* Fill in the first four members, and release the update whether or not this fails. On success
 * `next` is published. ERROR_DAMAGED means that the staged work must be discarded. */
int update_run(struct update *update, struct error *err) MUST_CHECK;
void update_release(struct update *update);

/* Converts what must be read, and settles `rebuilt` and the changes' rebuild_cause. A dry run
 * reads all that it can. */
int update_read(struct update *update, struct error *err) MUST_CHECK;
/* Fills in all of `next` but its outputs and its inputs' reject_bytes. */
void update_record(struct update *update);
/* Writes the store's next rejects: those of the inputs read, and those saved for the others. */
int update_save_rejects(struct update *update, struct error *err) MUST_CHECK;
