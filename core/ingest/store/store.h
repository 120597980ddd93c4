/* A table's folder and its manifest, which change as one: see publish.h.
 *
 *   PROJECT/manifest/TABLE/   current, rejects.jsonl, keys/; during a run also lock/ and *.next
 *   PROJECT/manifest/TABLE/curated/   the same for the result of its transformation
 *   LAYER/TABLE/              the data files, and nothing else
 *   LAYER/.TABLE.fairway/     the workspace, where the next table is built; gone after a good run
 */
#pragma once

#include "core/base/lock.h"
#include "core/ingest/store/manifest.h"

struct store {
    const struct table_config *table;
    struct manifest manifest; /* of the published table */
    const char *folder;       /* the table's, with links followed */
    const char *shown_folder; /* as configured, and relative to the project where it can be */

    const char *home; /* the manifest's folder */
    uint64_t home_inode;
    const char *manifest_path, *next_manifest_path, *rejects_path, *next_rejects_path, *keys_dir;

    const char *workspace;
    const char *new_dir;   /* becomes the table */
    const char *aside_dir; /* the old table, between the two renames of a swap */
    const char *trash_dir;

    /* Two configs may share a manifest's folder, and two projects a table's. */
    struct lock *home_lock, *workspace_lock;
    struct arena arena;
};

/* Each opener borrows `table`. Close the store whether or not it fails. */

/* For changing the table: locks it, and finishes an interrupted swap. `run` is as for lock_take. */
int store_open(struct store *store, const struct table_config *table, const char *run,
               struct error *err) MUST_CHECK;
/* For reading the table or its manifest. Holds no lock afterwards, and writes only to finish an
 * interrupted swap. */
int store_inspect(struct store *store, const struct table_config *table,
                  struct error *err) MUST_CHECK;
void store_close(struct store *store);

/* Fails if this process no longer holds the locks. */
int store_check_locks(const struct store *store, struct error *err) MUST_CHECK;
/* Fails, naming it, if a scan of the table's folder has a file that fairway did not write. */
int store_check_ownership(const struct store *store, const struct tree *files,
                          struct error *err) MUST_CHECK;

/* `path` as messages show it and manifests hold it. */
const char *store_shorten(const struct store *store, const char *path);
/* The reverse; "" is the project folder. The result may live in `arena`. */
const char *store_resolve(const struct store *store, const char *path, struct arena *arena);
