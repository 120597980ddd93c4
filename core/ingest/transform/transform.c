#include "core/ingest/transform/transform.h"

#include "core/base/file.h"
#include "core/base/imports.h"
#include "core/ingest/changes.h"
#include "core/ingest/query/layer.h"
#include "core/ingest/report.h"
#include "core/ingest/transform/script_task.h"
#include "core/read/input_reader.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SCRIPT_BYTES = 16 << 20, MAX_SHARES_PER_TASK = 64, READER_MEMORY_BYTES = 1 << 30 };

/* The files that the script sees at once. */
struct share {
    size_t first, count;
    const char *output;
};

struct transform {
    struct pool *pool;
    const struct table_config *table;
    struct table_config result;
    struct store input; /* locked, so that it stays as it is */
    struct buffer source;
    const char *imports_dir;
    struct buffer edition; /* a text that is replaced whenever one of the imports has changed */
    const char *area;      /* holds the folder of the shares' outputs */
    struct share *shares;
    size_t share_count;
    size_t *pending; /* numbers of the shares that have no output yet */
    size_t pending_count, shares_per_task;
    struct arena arena;
};

static const char *run_id(const struct pool *pool)
{
    return path_name(pool_run_dir(pool));
}

/* What a script imports is known only once it has run, so the origin has the edition instead. */
static int load_edition(struct transform *transform, struct error *err)
{
    struct arena *arena = &transform->arena;
    const char *path = arena_format(arena, "%s/imports.edition", transform->input.home);
    transform->imports_dir = arena_format(arena, "%s/imports", transform->input.home);
    const char *changed =
        imports_find_changed(arena, transform->imports_dir, transform->table->project_dir);
    if (changed) {
        message_print("%s: %s has changed", transform->table->name, changed);
        TRY(file_replace(path, bytes_of(arena_format(arena, "%" PRIx64, unique_number())), true,
                         err));
        TRY(folder_remove(transform->imports_dir, err));
    }
    return access(path, F_OK) < 0 ? 0 : file_load(path, 64, &transform->edition, err);
}

static uint64_t origin_of(const struct transform *transform)
{
    const struct manifest *manifest = &transform->input.manifest;
    struct buffer bytes = {0};
    wire_put_bytes(&bytes, buffer_bytes(&transform->source));
    wire_put_bytes(&bytes, buffer_bytes(&transform->edition));
    wire_put(&bytes, transform->table->transformation.per);
    wire_put(&bytes, manifest->config[ASPECT_LAYOUT].low);
    schema_put(&bytes, manifest->schema);
    for (size_t i = 0; i < manifest->output_count; i++) {
        wire_put_string(&bytes, manifest->outputs[i].path);
        wire_put(&bytes, manifest->outputs[i].generation);
        wire_put_signed(&bytes, manifest->outputs[i].stamp.modified_ns);
    }
    uint64_t origin = hash_bytes(buffer_bytes(&bytes));
    buffer_release(&bytes);
    return origin;
}

static bool is_intact(const struct changes *changes)
{
    const struct manifest *manifest = &changes->store->manifest;
    for (size_t i = 0; i < manifest->output_count; i++)
        if (changes->outputs[i].state != OUTPUT_INTACT)
            return false;
    return manifest->generation && !manifest->is_reset && changes->files.folder_count &&
           manifest_has_config(manifest, changes->store->table, ASPECT_ROWS);
}

/* Returns 1 if the result stands as this script and input made it. */
static int check_result(struct transform *transform, struct error *err)
{
    struct store store;
    struct changes changes = {0};
    int result = -1;
    if (store_open(&store, &transform->result, run_id(transform->pool), err) == 0 &&
        changes_find(&changes, &store, (struct input_list){0}, (struct ingest_flags){0}, err) ==
            0 &&
        store_check_ownership(&store, &changes.files, err) == 0)
        result = is_intact(&changes);
    if (result > 0)
        report_up_to_date(transform->pool, &store);
    changes_release(&changes);
    store_close(&store);
    return result;
}

/* What an interrupted run made from the same script and input is kept. */
static int plan_shares(struct transform *transform, struct error *err)
{
    const struct table_config *table = transform->table;
    const struct manifest *manifest = &transform->input.manifest;
    struct arena *arena = &transform->arena;
    transform->area = arena_format(arena, "%s/%s/result-%016" PRIx64, table->temp_dir, table->name,
                                   hash_bytes(bytes_of(transform->input.folder)));
    const char *folder =
        arena_format(arena, "%s/%016" PRIx64, transform->area, transform->result.origin);
    if (access(folder, F_OK) < 0)
        TRY(tree_remove(transform->area, err));
    TRY(folder_create(folder, err));
    transform->shares = arena_new(arena, manifest->output_count + 1, sizeof(struct share));
    transform->pending = arena_new(arena, manifest->output_count + 1, sizeof(size_t));
    transform->share_count = 1;
    for (size_t i = 0; i < manifest->output_count; i++) {
        enum transformation_scope per = table->transformation.per;
        if (i &&
            (per == PER_BATCH || (per == PER_PARTITION && manifest->outputs[i].partition !=
                                                              manifest->outputs[i - 1].partition)))
            transform->shares[transform->share_count++].first = i;
        transform->shares[transform->share_count - 1].count++;
    }
    for (size_t i = 0; i < transform->share_count; i++) {
        transform->shares[i].output = arena_format(arena, "%s/%010zu.parquet", folder, i);
        if (access(transform->shares[i].output, F_OK) < 0)
            transform->pending[transform->pending_count++] = i;
    }
    return pool_check_shared(transform->pool, folder, err);
}

static void describe_task(void *arg, size_t index, struct buffer *task)
{
    const struct transform *transform = arg;
    size_t first = index * transform->shares_per_task;
    for (size_t i = first; i < MIN(first + transform->shares_per_task, transform->pending_count);
         i++) {
        struct share share = transform->shares[transform->pending[i]];
        script_share_put(task, transform->input.manifest.outputs + share.first, share.count,
                         share.output);
    }
}

static int commit_task(void *arg, size_t index, struct bytes result, struct error *err)
{
    (void)arg, (void)index, (void)result, (void)err;
    return 0;
}

static int run_script(struct transform *transform, struct error *err)
{
    size_t count = transform->pending_count;
    size_t each = MIN(count / (pool_slots(transform->pool) * 2) + 1, MAX_SHARES_PER_TASK);
    transform->shares_per_task = each;
    struct buffer context = {0};
    script_context_put(&context, &(struct script_context){
                                     transform->table, buffer_string(&transform->source),
                                     transform->imports_dir, table_files_of(&transform->input)});
    struct phase phase = {
        .label = arena_format(&transform->arena, "%s: transform", transform->table->name),
        .kind = &script_task_kind,
        .context = buffer_bytes(&context),
        .task_count = (count + each - 1) / each,
        .arg = transform,
        .describe = describe_task,
        .commit = commit_task,
        .has_side_effects = true,
    };
    int result = pool_run(transform->pool, &phase, err);
    buffer_release(&context);
    return result;
}

static int list_outputs(struct transform *transform, struct input_list *list, struct error *err)
{
    list->files = arena_new(&transform->arena, transform->share_count, sizeof *list->files);
    for (size_t i = 0; i < transform->share_count; i++) {
        const char *path = transform->shares[i].output;
        struct stat info;
        if (stat(path, &info) < 0)
            return error_system(err, "cannot read %s", path);
        if (info.st_size)
            list->files[list->count++] = (struct input_file){path, (uint64_t)info.st_size,
                                                             .modified_ns = time_ns(info.st_mtim)};
    }
    if (!list->count)
        return error_set(err, ERROR_FAILED, "%s: transform() returned no table",
                         store_shorten(&transform->input, transform->table->transformation.script));
    return 0;
}

/* An aggregate drops partition columns, or keeps nothing else; files need a column to hold. */
static void keep_partition_columns(struct transform *transform, const char *const *names,
                                   size_t count)
{
    struct string_list given = transform->table->partition_by;
    struct string_list kept = {arena_new(&transform->arena, given.count, sizeof(char *)), 0};
    for (size_t i = 0; i < given.count; i++) {
        size_t at = 0;
        while (at < count && !name_matches(names[at], given.items[i]))
            at++;
        if (at < count && kept.count + 1 < count)
            kept.items[kept.count++] = given.items[i];
        else
            message_print("%s: the transformation's result is not partitioned by %s, since it has "
                          "no %s column",
                          transform->table->name, quoted_text(bytes_of(given.items[i])).text,
                          at < count ? "other" : "such");
    }
    transform->result.partition_by = kept;
}

static int choose_partitions(struct transform *transform, const struct input_file *file,
                             struct error *err)
{
    if (!transform->result.partition_by.count)
        return 0;
    struct input_reader *reader = input_reader_create(
        &transform->result,
        (struct input_reader_options){.memory_bytes = READER_MEMORY_BYTES, .is_sampling = true});
    struct source *source = source_open(&transform->result, file, err);
    struct member member;
    int result = -1;
    if (source && source_next(source, &member, err) > 0)
        result = input_reader_start(reader, source, (struct span){0, UINT64_MAX, true}, err);
    size_t count = 0;
    const char *const *names = input_reader_names(reader, &count);
    if (result == 0)
        keep_partition_columns(transform, names, count);
    input_reader_destroy(reader);
    source_destroy(source);
    return result;
}

static int transform_run(struct transform *transform, bool is_last, struct error *err)
{
    const struct table_config *table = transform->table;
    TRY(file_load(table->transformation.script, MAX_SCRIPT_BYTES, &transform->source, err));
    TRY(store_open(&transform->input, table, run_id(transform->pool), err));
    TRY(load_edition(transform, err));
    transform->result.origin = origin_of(transform);
    int is_current = check_result(transform, err);
    if (is_current != 0)
        return MIN(is_current, 0);
    message_print("%s: running %s", table->name,
                  store_shorten(&transform->input, table->transformation.script));
    struct input_list outputs = {0};
    TRY(plan_shares(transform, err));
    TRY(run_script(transform, err));
    int result = -1;
    if (list_outputs(transform, &outputs, err) == 0 &&
        choose_partitions(transform, outputs.files, err) == 0)
        result = ingest_result(transform->pool, &transform->result, outputs, is_last, err);
    /* Outputs that cannot be ingested must not be taken for finished work. */
    struct error leftover;
    if ((result == 0 || err->kind == ERROR_DATA || !outputs.count) &&
        tree_remove(transform->area, &leftover) < 0)
        message_print("%s", leftover.message);
    rmdir(arena_format(&transform->arena, "%s/%s", table->temp_dir, table->name));
    return result;
}

int transform_table(struct pool *pool, const struct table_config *table, bool is_last,
                    struct error *err)
{
    struct transform transform = {pool, table, .result = table_config_curated(table)};
    int result = transform_run(&transform, is_last, err);
    store_close(&transform.input);
    buffer_release(&transform.source);
    buffer_release(&transform.edition);
    arena_release(&transform.arena);
    return result;
}

static int remove_result(struct store *store, struct error *err)
{
    struct tree files;
    int result =
        tree_scan(&files, store->folder, err) < 0 ? -1 : store_check_ownership(store, &files, err);
    tree_release(&files);
    TRY(result);
    message_print("%s: removing %s, since the table no longer has a transformation",
                  store->table->name, store->shown_folder);
    TRY(tree_remove(store->folder, err));
    return folder_remove(store->manifest_path, err);
}

int transform_retire(struct pool *pool, const struct table_config *table, struct error *err)
{
    struct table_config former = *table;
    former.transformation.script = "";
    former = table_config_curated(&former);
    struct store store;
    int result = store_inspect(&store, &former, err);
    bool has_result = result == 0 && store.manifest.generation;
    store_close(&store);
    if (!has_result)
        return result;
    result = store_open(&store, &former, run_id(pool), err) < 0 ? -1 : remove_result(&store, err);
    store_close(&store);
    return result;
}
