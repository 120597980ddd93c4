#include "core/ingest/update.h"

#include "core/ingest/append.h"
#include "core/ingest/assemble/assemble.h"
#include "core/ingest/judge.h"
#include "core/ingest/report.h"
#include "core/ingest/store/curated_link.h"
#include "core/ingest/store/publish.h"
#include "core/ingest/store/staging_area.h"
#include "core/ingest/store/workspace.h"

static int open_staging(struct update *update, struct error *err)
{
    struct input_list inputs = changes_list_held(update->changes, &update->arena);
    update->staging_dir = staging_area_open(update->store, inputs, err);
    if (!update->staging_dir)
        return -1;
    TRY(pool_open_journal(update->pool,
                          arena_format(&update->arena, "%s/journal", update->staging_dir), err));
    TRY(pool_check_shared(update->pool, update->staging_dir, err));
    return pool_check_shared(update->pool, update->store->workspace, err);
}

static bool is_rebuilt(const struct update *update, const char *partition)
{
    return update->changes->rebuild_cause ||
           interner_find(&update->rebuilt, bytes_of(partition)) != INTERNER_ABSENT;
}

static struct output_list kept_files(struct update *update)
{
    const struct manifest *manifest = &update->store->manifest;
    struct output_list kept = {
        arena_new(&update->arena, manifest->output_count, sizeof *kept.files), 0};
    for (size_t i = 0; i < manifest->output_count; i++) {
        const struct manifest_output *output = &manifest->outputs[i];
        const char *partition = manifest->partitions.items[output->partition].data;
        if (!is_rebuilt(update, partition))
            kept.files[kept.count++] =
                (struct output_file){output->path, partition, output->rows, output->stamp.size};
    }
    return kept;
}

static void record_outputs(struct update *update, struct output_list kept, struct output_list made)
{
    const struct manifest *manifest = &update->store->manifest;
    struct manifest *next = &update->next;
    next->outputs = arena_new(&next->arena, kept.count + made.count, sizeof *next->outputs);
    for (size_t i = 0; i < kept.count; i++) {
        const struct manifest_output *was = manifest_find_output(manifest, kept.files[i].path);
        const struct tracked_output *tracked = &update->changes->outputs[was - manifest->outputs];
        struct manifest_output *output = &next->outputs[next->output_count++];
        *output = *was;
        output->stamp = tracked->stamp;
        output->fingerprint = tracked->fingerprint;
    }
    for (const struct output_file *file = made.files; file < made.files + made.count; file++)
        next->outputs[next->output_count++] = (struct manifest_output){
            .path = file->path,
            .stamp.size = file->size,
            .partition = interner_add(&next->partitions, bytes_of(file->partition)),
            .rows = file->rows,
            .first_generation = is_rebuilt(update, file->partition) ? 1 : next->generation,
            .generation = next->generation,
        };
    manifest_sort_outputs(next);
    update->files_written = made.count;
}

/* The same only for runs that stand on the same staged rows and keep the same files. */
static struct digest assembly_key(const struct assembly *assembly)
{
    struct buffer bytes = {0};
    for (size_t i = 0; i < assembly->receipt_count; i++)
        wire_put(&bytes, hash_bytes(assembly->receipts[i]));
    for (size_t i = 0; i < assembly->kept.count; i++)
        wire_put_string(&bytes, assembly->kept.files[i].path);
    struct digest key = digest_bytes(buffer_bytes(&bytes));
    buffer_release(&bytes);
    return key;
}

static int assemble(struct update *update, struct error *err)
{
    const struct table_config *table = update->store->table;
    struct assembly assembly = {
        .table_name = table->name,
        .layout = conversion_layout(update->conversion),
        .partition_count = update->changes->rebuild_cause || table->append
                               ? conversion_partitions(update->conversion)->count
                               : update->rebuilt.count,
        .kept = kept_files(update),
        .tree_dir = update->store->new_dir,
        .is_last = update->is_last && !table->append,
    };
    assembly.receipts = conversion_receipts(update->conversion, &assembly.receipt_count);
    assembly.draft_dir = workspace_prepare(update->store, assembly_key(&assembly), err);
    if (!assembly.draft_dir)
        return -1;
    struct output_list made = {0};
    TRY(assemble_files(update->pool, &assembly, &update->next.arena, &made, err));
    record_outputs(update, assembly.kept, made);
    if (manifest_add_up(&update->next).partitions <= MAX_PARTITIONS)
        return 0;
    error_set(err, ERROR_FAILED, "table %s would have more than %d partitions", table->name,
              MAX_PARTITIONS);
    return error_hint(err, "partition by columns with fewer values");
}

/* A run can take hours, and someone may have put a file in the table's folder since its start. */
static int check_ownership_again(const struct store *store, struct error *err)
{
    struct tree files;
    int result = tree_scan(&files, store->folder, err);
    if (result == 0)
        result = store_check_ownership(store, &files, err);
    tree_release(&files);
    return result;
}

static int commit(struct update *update, struct error *err)
{
    struct store *store = update->store;
    const struct tree *files = &update->changes->files;
    bool swaps = update->files_written || update->next.output_count != files->file_count ||
                 !files->folder_count;
    if (swaps)
        TRY(workspace_complete(store, &update->next, err));
    if (store->table->append)
        TRY(append_review_outputs(store, &update->next, update->pool, err));
    TRY(store_check_locks(store, err));
    TRY(update_save_rejects(update, err));
    TRY(check_ownership_again(store, err));
    TRY(pool_check_stop(update->pool, err));
    TRY(curated_link_make(store, err));
    return publish(store, &update->next, swaps, err);
}

int update_run(struct update *update, struct error *err)
{
    TRY(store_check_ownership(update->store, &update->changes->files, err));
    TRY(curated_link_check(update->store, err));
    TRY(open_staging(update, err));
    if (update->store->table->append)
        TRY(append_review_changes(update->changes, update->pool, err));
    report_changes(update->pool, update->changes);
    TRY(update_read(update, err));
    update_record(update);
    TRY(judge_table(update->pool, update->store, &update->next, update->staging_dir, err));
    TRY(store_check_locks(update->store, err));
    TRY(assemble(update, err));
    return commit(update, err);
}

void update_release(struct update *update)
{
    pool_close_journal(update->pool);
    manifest_release(&update->next);
    if (update->conversion)
        conversion_destroy(update->conversion);
    interner_release(&update->rebuilt);
    arena_release(&update->arena);
}
