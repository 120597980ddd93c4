/* Key files outlive the run that made them, so that a later one need not read their inputs. */
#pragma once

#include "core/base/interner.h"
#include "core/ingest/check/verdict.h"

/* Sets of key files, by id. */
static inline struct bytes id_bytes(const uint64_t *id)
{
    return (struct bytes){(const char *)id, sizeof *id};
}

/* Adds the key files in `keep_dir`, which need not exist. */
int kept_files_list(const char *keep_dir, struct interner *files, struct error *err) MUST_CHECK;

/* Brings key files from staging into the keep folder, durably. */
int key_files_keep(struct pool *pool, const struct verdict_request *request,
                   const struct interner *files, struct error *err) MUST_CHECK;
