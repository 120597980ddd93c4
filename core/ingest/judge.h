/* Holds a table, as a manifest describes it, to its config's validations and max_bad_rows. */
#pragma once

#include "core/ingest/store/store.h"
#include "core/schedule/pool.h"

/* Without a `staging_dir`, check_unique is skipped. */
int judge_table(struct pool *pool, const struct store *store, const struct manifest *manifest,
                const char *staging_dir, struct error *err) MUST_CHECK;

/* Once `manifest` is published: removes the keys that were kept for inputs that it no longer has.
 */
int judge_tidy(const struct store *store, const struct manifest *manifest,
               struct error *err) MUST_CHECK;
