/* What lets a job resume: each task's result, and which tasks were with workers when an attempt
 * died. Entries are filed under their phase's identity. Results stay on disk, so memory grows
 * with the number of phases only. */
#pragma once

#include "core/base/hash.h"

enum journal_entry_kind {
    JOURNAL_RESULT,
    JOURNAL_STRIKES, /* the task's strikes, should this be the last that is heard of it */
};

struct journal_entry {
    enum journal_entry_kind kind;
    struct digest task; /* what stands for it within its phase */
    struct bytes result;
    unsigned strikes;

    /* Set on replay. */
    bool is_from_this_run;
    uint64_t offset; /* in the file, of the result as wire_put_bytes wrote it */
};

struct journal;

/* Creates the file if need be, and drops a torn tail. */
struct journal *journal_open(const char *path, const char *run_id, struct error *err);
/* Drops entries that were not flushed. Accepts NULL. */
void journal_close(struct journal *journal);

/* Files later entries under `identity`, and visits those that it has, oldest first. */
int journal_begin(struct journal *journal, struct digest identity,
                  int (*visit)(void *arg, const struct journal_entry *entry, struct error *err),
                  void *arg, struct error *err) MUST_CHECK;
void journal_add(struct journal *journal, const struct journal_entry *entry);

/* Writes what was added, after which it outlives the process. Now and then it also syncs, so
 * that the loss of the whole host costs only the last few seconds. */
int journal_flush(struct journal *journal, struct error *err) MUST_CHECK;
/* Flushes, and syncs now. */
int journal_sync(struct journal *journal, struct error *err) MUST_CHECK;

/* Visits the results filed under `identity`, oldest first, with their entries' offsets. It only
 * reads, so it is safe beside a running job. */
int journal_scan(const char *path, struct digest identity,
                 int (*visit)(void *arg, struct bytes result, uint64_t offset, struct error *err),
                 void *arg, struct error *err) MUST_CHECK;
