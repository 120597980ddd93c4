/* A share is one partition's rows in one batch. Those too small to be pieces are staged plain, in
 * order of a hash slot, so that a merge task finds its slots' shares with one read per batch. */
#pragma once

#include "core/ingest/assemble/staging.h"

enum { SLOT_COUNT = 256 };

static inline unsigned folder_slot(struct bytes folder)
{
    return hash_bytes(folder) % SLOT_COUNT;
}

/* A share's place among a table's rows: the number of its receipt, then of its batch. */
static inline uint64_t share_order(uint64_t receipt, uint64_t batch)
{
    return receipt << 32 | batch;
}

/* A block holds the shares of one slot in one batch. Append a share's plain rows between these two
 * calls; a share without any marks one that became a piece, which a merge must not reach across.
 * share_begin returns where the rows start. */
size_t share_begin(struct buffer *block, struct bytes folder);
void share_end(struct buffer *block, size_t start);
/* Returns the rows of a block's next share. */
struct bytes share_get(struct wire *block, struct bytes *folder);

/* A task's staging file ends with an index of its blocks. Those of one batch adjoin. */
struct index_entry {
    uint64_t batch;
    unsigned slot;
    struct extent extent;
};

void index_entry_put(struct buffer *out, const struct index_entry *entry);
struct index_entry index_entry_get(struct wire *in);

/* What the master learns of a task's staging file. */
struct receipt {
    struct extent index; /* of size 0 if the task had no rows */
    /* For each slot that the index has, 1 + the bytes of its plain rows; else 0. */
    uint64_t slot_loads[SLOT_COUNT];
    struct bytes report; /* of its pieces */
};

/* Leaves the report for the caller to append. */
void receipt_put(struct buffer *out, const struct receipt *receipt);
int receipt_get(struct bytes bytes, struct receipt *receipt, struct error *err) MUST_CHECK;
