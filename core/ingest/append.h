/* What write_mode: append adds to a run. The table may be the only copy of its rows, so files are
 * known by their content, and nothing is replaced that cannot be made again. */
#pragma once

#include "core/ingest/changes.h"

/* Fingerprints the files that are new or in doubt. Inputs and outputs that were only touched, and
 * inputs that were moved, become unchanged. Fails if an input was rewritten, rather than added to,
 * unless --prune asks for its rows to be replaced. */
int append_review_changes(struct changes *changes, struct pool *pool, struct error *err) MUST_CHECK;

/* Fingerprints the new files in the store's new_dir. */
int append_review_outputs(const struct store *store, struct manifest *next, struct pool *pool,
                          struct error *err) MUST_CHECK;
