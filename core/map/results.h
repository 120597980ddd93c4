/* What became of a run's tasks, read from its work folder: so also in the runs that it resumed, and
 * in those that retried it. Safe while any of them goes on. */
#pragma once

#include "core/map/receipt.h"
#include "core/map/records.h"
#include "core/map/spec.h"
#include "core/schedule/run_record.h"

struct earlier_receipt {
    size_t task;
    uint64_t offset;
};

struct results {
    struct map_spec spec;
    const char *work;
    const char *latest_run;
    double wall_seconds, cpu_seconds; /* summed over the runs */

    bool is_counted; /* else `count` is 0, and no task has run */
    size_t count, succeeded, failed, first_failed, figures;

    uint64_t *offsets;               /* by task: of its latest receipt in the journal; or 0 */
    struct earlier_receipt *earlier; /* failures that were retried, by task and then by age */
    size_t earlier_count, earlier_capacity;
    struct record_reader journal;
    struct arena arena;
};

/* Fails with ERROR_USAGE for a run of another kind. Borrows `run`. Close `results` whether or not
 * this fails. */
int results_open(struct results *results, const struct run *run, struct error *err) MUST_CHECK;
void results_close(struct results *results);

/* The receipt is valid until the next call. */
int results_read(struct results *results, uint64_t offset, struct call_receipt *receipt,
                 struct error *err) MUST_CHECK;

typedef int (*receipt_visitor)(void *arg, const struct call_receipt *receipt, struct error *err);
/* In input order. */
int results_visit(struct results *results, bool with_earlier, receipt_visitor visit, void *arg,
                  struct error *err) MUST_CHECK;

/* Replaces what `out` holds. Refuses a blob that is too big for one cell of a table. */
int results_load(const struct results *results, struct blob blob, struct buffer *out,
                 struct error *err) MUST_CHECK;

static inline bool results_are_whole(const struct results *results)
{
    return results->is_counted && results->succeeded + results->failed == results->count;
}

/* Fails unless every task has succeeded, naming the first that has failed. */
int results_check(struct results *results, struct error *err) MUST_CHECK;
