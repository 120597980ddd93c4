/* Replaces a table and its manifest as one, whenever the process or its host may die.
 *
 * The next manifest is saved beside the current one, the folders are swapped, and the manifest is
 * renamed. So while a next manifest stands, the table is whole and one of the two describes it,
 * which recovery tells by looking at the files. */
#pragma once

#include "core/ingest/store/store.h"

/* Makes the store's new_dir the table, `next` its manifest, and next_rejects_path its rejects if it
 * counts any. The files must be synced. Without `swaps`, the table's folder stays as it is. On
 * failure the old table stands, unless even the way back failed: the error then says that the swap
 * is left to the next command. The store's own manifest is not updated. */
int publish(const struct store *store, const struct manifest *next, bool swaps,
            struct error *err) MUST_CHECK;

/* For store_open: finishes or takes back an interrupted publish, and updates the store's manifest.
 */
int publish_recover(struct store *store, struct error *err) MUST_CHECK;
