/* Builds a store's next table in its new_dir, with the group, mode and ACLs of the present one. */
#pragma once

#include "core/ingest/store/store.h"

/* Makes new_dir, and returns a folder beside it for drafts. What an interrupted run left in them
 * is kept if that run had the same `key`. */
const char *workspace_prepare(struct store *store, struct digest key, struct error *err);

/* Leaves exactly the outputs of `next` in new_dir, synced, and stamps them. Those of its own
 * generation must stand there already; the others are linked from the table. */
int workspace_complete(const struct store *store, struct manifest *next,
                       struct error *err) MUST_CHECK;

/* Removes all work, and the tables that were replaced. */
int workspace_clear(struct store *store, struct error *err) MUST_CHECK;
