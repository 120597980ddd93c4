/* The master's side of check_unique: compares a column's keys on the pool. */
#pragma once

#include "core/ingest/check/duplicates.h"
#include "core/schedule/pool.h"

struct key_comparison {
    const char *label;
    const char *staging_dir, *keep_dir;
    struct key_span *spans; /* in any order; they are sorted */
    size_t span_count;
    uint64_t keys, bytes; /* within the spans */
};

int unique_compare(struct pool *pool, const struct key_comparison *comparison,
                   struct duplicates *found, struct error *err) MUST_CHECK;
