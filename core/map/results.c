#include "core/map/results.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/map/map_job.h"
#include "core/map/work.h"
#include "core/schedule/journal.h"
#include "core/schedule/run_status.h"

enum { MAX_CELL_BYTES = 1 << 30 };

struct scan {
    struct results *results;
    bool *has_failed; /* by task */
};

static int receipt_note(void *arg, struct bytes result, uint64_t offset, struct error *err)
{
    struct scan *scan = arg;
    struct results *results = scan->results;
    struct call_receipt receipt;
    TRY(call_receipt_get(&receipt, result, err));
    size_t task = receipt.task;
    if (task >= results->count)
        return error_set(err, ERROR_DAMAGED, "%s is damaged", results->work);
    if (results->offsets[task]) {
        results->earlier = memory_grow(results->earlier, &results->earlier_capacity,
                                       results->earlier_count + 1, sizeof *results->earlier);
        results->earlier[results->earlier_count++] =
            (struct earlier_receipt){task, results->offsets[task]};
    }
    results->offsets[task] = offset;
    scan->has_failed[task] = receipt.has_failed;
    results->cpu_seconds += receipt.cpu_seconds;
    results->figures += receipt.figures;
    return 0;
}

static int earlier_compare(const void *left, const void *right)
{
    const struct earlier_receipt *a = left, *b = right;
    if (a->task != b->task)
        return a->task < b->task ? -1 : 1;
    return a->offset < b->offset ? -1 : 1;
}

static int journal_index(struct results *results, struct error *err)
{
    const char *path = arena_format(&results->arena, "%s/" WORK_JOURNAL, results->work);
    TRY(file_open(&results->journal.file, path, O_RDONLY, err));
    results->offsets = memory_new(results->count, sizeof *results->offsets);
    struct scan scan = {results, memory_new(results->count, sizeof *scan.has_failed)};
    int result = journal_scan(path, RECEIPTS_IDENTITY, receipt_note, &scan, err);
    for (size_t task = 0; task < results->count; task++) {
        results->succeeded += results->offsets[task] && !scan.has_failed[task];
        if (scan.has_failed[task] && !results->failed++)
            results->first_failed = task;
    }
    free(scan.has_failed);
    if (results->earlier)
        qsort(results->earlier, results->earlier_count, sizeof *results->earlier, earlier_compare);
    return result;
}

/* A run whose folder was removed adds no time. */
static void runs_add_up(struct results *results, const struct run *named)
{
    struct string_list ids = work_runs(&results->arena, results->work);
    results->latest_run = named->id;
    for (size_t i = 0; i < ids.count; i++) {
        const char *dir = arena_format(&results->arena, "%.*s%s", (int)(named->id - named->dir),
                                       named->dir, ids.items[i]);
        struct run run;
        struct run_status status;
        struct error gone;
        if (run_open(&run, dir, &gone) == 0 && run_status_load(&run, &status, &gone) == 0) {
            if (status.started > 0)
                results->wall_seconds += status.updated - status.started;
            if (strcmp(ids.items[i], results->latest_run) > 0)
                results->latest_run = ids.items[i];
        }
        run_close(&run);
    }
}

int results_open(struct results *results, const struct run *run, struct error *err)
{
    *results = (struct results){0};
    if (strcmp(run->job.kind, map_job_kind.name) != 0 &&
        strcmp(run->job.kind, apply_job_kind.name) != 0) {
        error_set(err, ERROR_USAGE, "run %s is of the kind \"%s\"", run->id, run->job.kind);
        return error_hint(err, "name a run of `fairway map` or `fairway apply`");
    }
    TRY(map_spec_get(&results->spec, run->job.spec, &results->arena, err));
    results->work = work_path(&results->arena, run->project_dir, results->spec.work);
    if (access(results->work, F_OK) < 0)
        return error_system(err, "the results of run %s were not kept: %s", run->id, results->work);
    runs_add_up(results, run);
    results->is_counted = work_get_count(results->work, &results->count);
    return results->is_counted ? journal_index(results, err) : 0;
}

void results_close(struct results *results)
{
    record_reader_release(&results->journal);
    arena_release(&results->arena);
    free(results->offsets);
    free(results->earlier);
}

int results_read(struct results *results, uint64_t offset, struct call_receipt *receipt,
                 struct error *err)
{
    struct bytes record;
    TRY(record_read(&results->journal, offset, &record, err));
    return call_receipt_get(receipt, record, err);
}

int results_visit(struct results *results, bool with_earlier, receipt_visitor visit, void *arg,
                  struct error *err)
{
    struct call_receipt receipt;
    size_t next = with_earlier ? 0 : results->earlier_count;
    for (size_t task = 0; task < results->count; task++) {
        for (; next < results->earlier_count && results->earlier[next].task == task; next++) {
            TRY(results_read(results, results->earlier[next].offset, &receipt, err));
            TRY(visit(arg, &receipt, err));
        }
        if (!results->offsets[task])
            continue;
        TRY(results_read(results, results->offsets[task], &receipt, err));
        TRY(visit(arg, &receipt, err));
    }
    return 0;
}

int results_load(const struct results *results, struct blob blob, struct buffer *out,
                 struct error *err)
{
    if (blob.size > MAX_CELL_BYTES) {
        error_set(err, ERROR_FAILED,
                  "a task's output is %s, and a table takes at most %s from each",
                  size_text(blob.size).text, size_text(MAX_CELL_BYTES).text);
        return error_hint(err,
                          "`fairway results` without --format prints a command's whole output");
    }
    out->size = 0;
    return blob_read(results->work, blob, 0, blob.size, out, err);
}

int results_check(struct results *results, struct error *err)
{
    if (!results_are_whole(results)) {
        error_set(err, ERROR_FAILED, "run %s has not run all its tasks: %zu succeeded, %zu failed",
                  results->latest_run, results->succeeded, results->failed);
        return error_hint(err, "`fairway status` tells whether it goes on, and if not, "
                               "`fairway retry` finishes it");
    }
    if (!results->failed)
        return 0;
    struct call_receipt first;
    TRY(results_read(results, results->offsets[results->first_failed], &first, err));
    return call_receipt_blame(&first, results->failed, results->count, err);
}
