/* Hashes whole files on the pool. A table in append mode may be the only copy of its rows, so a
 * file that was merely touched, copied or moved must not be taken for a different one. */
#pragma once

#include "core/ingest/store/tree.h"
#include "core/schedule/pool.h"

struct fingerprint_request {
    const char *folder; /* NULL if `path` is absolute */
    const char *path;
    struct stamp stamp;
    int64_t changed_ns;
    uint64_t *whole; /* receives the fingerprint, which is never 0 */
    uint64_t head_size;
    uint64_t *head; /* optional: receives that of the first head_size bytes */
};

/* A zeroed batch is ready for use. */
struct fingerprint_batch {
    struct fingerprint_request *requests;
    size_t count, capacity;
};

void fingerprint_add(struct fingerprint_batch *batch, struct fingerprint_request request);
/* Answers the requests and empties the batch. */
int fingerprint_run(struct fingerprint_batch *batch, struct pool *pool, const char *table_name,
                    struct error *err) MUST_CHECK;

extern const struct task_kind fingerprint_task_kind;
