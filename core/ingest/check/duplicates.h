/* Finds the repeated keys in some buckets of many key files: exactly, since it compares the keys
 * themselves, and in bounded memory, since it splits buckets that do not fit by more of the hash.
 */
#pragma once

#include "core/ingest/check/findings.h"
#include "core/ingest/check/key_file.h"
#include "core/schedule/task.h"

/* Keys of a file that count. Their positions in (base, base + span] become ordinals in
 * (ordinal_base, ordinal_base + span], which order all rows of the table. */
struct key_span {
    uint64_t file;
    uint64_t base, span;
    uint64_t ordinal_base;
    bool kept; /* the file is in keep_dir, and not in staging_dir */
};

struct key_sources {
    const char *staging_dir, *keep_dir;
    const struct key_span *spans; /* in order of file, then base */
    size_t span_count;
    uint64_t keys; /* in all spans and buckets; only a guide to how much room to make */
};

struct repeat {
    uint64_t ordinal, first_ordinal;
    size_t key_size;
    char key[MAX_SHOWN_VALUE_BYTES]; /* cut short if need be */
};

struct duplicates {
    uint64_t keys;    /* all that were seen */
    uint64_t repeats; /* rows whose key stands in an earlier row too */
    size_t shown;
    struct repeat first[MAX_PLACES]; /* the earliest, in order */
};

/* Keeps the repeat if it is among the earliest. */
void duplicates_offer(struct duplicates *duplicates, const struct repeat *repeat);

/* Adds to `found`. Scratch files go in staging_dir. */
int duplicates_find(const struct key_sources *sources, struct bucket_range buckets,
                    const struct task_env *env, struct duplicates *found,
                    struct error *err) MUST_CHECK;
