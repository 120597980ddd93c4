#include "core/ingest/ingest.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/ingest/assemble/assemble.h"
#include "core/ingest/check/verdict.h"
#include "core/ingest/convert/preprocess.h"
#include "core/ingest/inventory.h"
#include "core/ingest/judge.h"
#include "core/ingest/preview.h"
#include "core/ingest/report.h"
#include "core/ingest/store/curated_link.h"
#include "core/ingest/store/fingerprint.h"
#include "core/ingest/store/staging_area.h"
#include "core/ingest/store/workspace.h"
#include "core/ingest/transform/script_task.h"
#include "core/ingest/transform/transform.h"
#include "core/ingest/update.h"

struct table_job {
    struct pool *pool;
    struct ingest_flags flags;
    bool is_last;
    double started;
    struct store store;
    struct input_list listed;
    struct arena arena;
};

/* Where times are whole seconds, as on Lustre, a rewrite within the second would never show. */
static void outwait_coarse_times(struct input_list inputs)
{
    const int64_t second = 1000000000;
    int64_t latest = 0;
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.files[i].changed_ns % second == 0)
            latest = MAX(latest, inputs.files[i].changed_ns / second);
    double left = (double)latest + 1 - clock_read(CLOCK_REALTIME);
    if (left > 0)
        clock_sleep(MIN(left, 1));
}

static int check_not_empty(const struct changes *changes, struct error *err)
{
    const struct table_config *table = changes->store->table;
    if (changes->held_count)
        return 0;
    return input_list_refuse_empty(table, err);
}

static int discard_work(struct store *store, struct error *err)
{
    TRY(store_check_locks(store, err));
    TRY(staging_area_remove(store, err));
    return workspace_clear(store, err);
}

static int leave_as_is(struct table_job *job, const struct changes *changes, struct error *err)
{
    struct store *store = &job->store;
    /* Limits such as min_rows may have changed; the keys were unique when the table was made. */
    TRY(judge_table(job->pool, store, &store->manifest, NULL, err));
    TRY(curated_link_make(store, err));
    if (store_check_ownership(store, &changes->files, err) < 0)
        message_print("%s", err->message);
    report_up_to_date(job->pool, store);
    return 0;
}

static int bring_up_to_date(struct table_job *job, struct changes *changes, struct error *err)
{
    struct store *store = &job->store;
    struct update update = {
        .pool = job->pool, .store = store, .changes = changes, .is_last = job->is_last};
    int result = update_run(&update, err);
    if (result == 0) {
        if (judge_tidy(store, &update.next, err) < 0)
            message_print("%s", err->message);
        report_published(job->pool, store, &update.next, update.files_written,
                         clock_now() - job->started);
    }
    update_release(&update);
    return result;
}

static int act_on(struct table_job *job, struct changes *changes, struct error *err)
{
    TRY(changes_check_vanished(changes, err));
    TRY(check_not_empty(changes, err));
    if (job->flags.dry_run)
        return preview_table(job->pool, &job->store, changes, err);
    return changes_are_none(changes) ? leave_as_is(job, changes, err)
                                     : bring_up_to_date(job, changes, err);
}

static int attempt(struct table_job *job, struct error *err)
{
    struct changes changes;
    int result = changes_find(&changes, &job->store, job->listed, job->flags, err);
    if (result == 0)
        result = act_on(job, &changes, err);
    changes_release(&changes);
    return result;
}

static int table_job_run(struct table_job *job, const struct table_config *table, struct error *err)
{
    struct store *store = &job->store;
    const char *run = path_name(pool_run_dir(job->pool));
    TRY(job->flags.dry_run ? store_inspect(store, table, err) : store_open(store, table, run, err));
    if (!table->is_result)
        TRY(inventory_take(job->pool, table, &job->arena, &job->listed, err));
    if (job->flags.dry_run)
        return attempt(job, err);

    outwait_coarse_times(job->listed);
    /* A requeued job does not force a table that it has already rebuilt. */
    if (store->manifest.generation && strcmp(store->manifest.run, run) == 0)
        job->flags.force = false;
    if (attempt(job, err) < 0) {
        if (err->kind != ERROR_DAMAGED)
            return -1;
        message_print("%s: %s; starting the table over", table->name, err->message);
        TRY(discard_work(store, err));
        TRY(attempt(job, err));
    }
    if (discard_work(store, err) < 0)
        message_print("%s; the next run will clean up", err->message);
    return 0;
}

static int run_job(struct table_job job, const struct table_config *table, struct error *err)
{
    job.started = clock_now();
    int result = table_job_run(&job, table, err);
    store_close(&job.store);
    arena_release(&job.arena);
    return result;
}

int ingest_table(struct pool *pool, const struct table_config *table, struct ingest_flags flags,
                 bool is_last, struct error *err)
{
    bool has_script = table->transformation.script;
    if (has_script)
        TRY(sql_check_available("a transformation", err));
    else if (!flags.dry_run)
        TRY(transform_retire(pool, table, err));
    struct table_job job = {.pool = pool, .flags = flags, .is_last = is_last && !has_script};
    TRY(run_job(job, table, err));
    return has_script && !flags.dry_run ? transform_table(pool, table, is_last, err) : 0;
}

int ingest_result(struct pool *pool, const struct table_config *table, struct input_list inputs,
                  bool is_last, struct error *err)
{
    struct table_job job = {
        .pool = pool, .flags.prune = true, .is_last = is_last, .listed = inputs};
    return run_job(job, table, err);
}

void ingest_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count,
                     struct ingest_flags flags)
{
    wire_put(spec, flags.force);
    wire_put(spec, flags.prune);
    wire_put(spec, flags.dry_run);
    wire_put(spec, table_count);
    for (size_t i = 0; i < table_count; i++)
        table_config_put(spec, &tables[i]);
}

static int drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct wire in = wire_open(spec);
    struct ingest_flags flags;
    flags.force = wire_get(&in);
    flags.prune = wire_get(&in);
    flags.dry_run = wire_get(&in);
    struct arena arena = {0};
    int result = 0;
    for (size_t left = wire_get_count(&in); left && result == 0; left--) {
        const struct table_config *table = table_config_get(&in, &arena);
        result = wire_check(&in, "the run's copy of its config", err);
        if (result == 0)
            result = ingest_table(pool, table, flags, left == 1, err);
    }
    arena_release(&arena);
    return result;
}

static const struct task_kind *const task_kinds[] = {
    &inventory_task_kind,   &survey_task_kind,
    &convert_task_kind,     &unique_task_kind,
    &keep_keys_task_kind,   &merge_task_kind,
    &recut_task_kind,       &parquet_file_task_kind,
    &hdf5_draft_task_kind,  &hdf5_file_task_kind,
    &fingerprint_task_kind, &preprocess_task_kind,
    &script_task_kind,      NULL,
};

const struct job_kind ingest_job_kind = {"ingest", drive, task_kinds};
