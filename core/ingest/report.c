#include "core/ingest/report.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <strings.h>
#include <sys/statvfs.h>

#include "core/schedule/run_record.h"

static json_t *event_fields(const struct store *store)
{
    return json_pack("{so}", "table", event_text(store->table->name));
}

static void set_count(json_t *fields, const char *key, uint64_t count)
{
    json_object_set_new(fields, key, json_integer((json_int_t)count));
}

static void report_lost_outputs(const struct changes *changes)
{
    const struct store *store = changes->store;
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < store->manifest.output_count; i++)
        if (changes->outputs[i].state != OUTPUT_INTACT && !count++)
            first = store->manifest.outputs[i].path;
    if (count)
        message_print("%s: %zu of its files %s missing or changed, and must be rebuilt%s %s",
                      store->table->name, count, count == 1 ? "is" : "are",
                      count == 1 ? ":" : ", such as", first);
}

void report_changes(struct pool *pool, const struct changes *changes)
{
    json_t *fields = event_fields(changes->store);
    struct buffer text = {0};
    for (enum input_state state = 0; state < INPUT_STATE_COUNT; state++) {
        size_t count = changes_count(changes, state);
        set_count(fields, input_state_name(state), count);
        if (count)
            buffer_format(&text, "%s%zu %s", text.size ? ", " : "", count, input_state_name(state));
    }
    pool_event(pool, "inputs_compared", fields);
    if (changes->store->manifest.generation)
        message_print("%s: inputs: %s", changes->store->table->name, buffer_string(&text));
    buffer_release(&text);
    report_lost_outputs(changes);
}

/* Rows take at most about as much as their text, and up to three times their archive. */
static uint64_t expected_bytes(const struct input_file *file)
{
    static const char *const packed[] = {".gz", ".tgz", ".zip", ".zst", ".bz2", ".xz"};
    const char *extension = strrchr(file->path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(packed); i++)
        if (strcasecmp(extension, packed[i]) == 0)
            return 3 * file->size;
    return file->size;
}

static void warn_if_short(const struct store *store, const char *folder, uint64_t needed)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < needed)
        message_print("%s: only %s is free for %s, which may be too little", store->table->name,
                      size_text(disk.f_bavail * disk.f_frsize).text, store_shorten(store, folder));
}

void report_space(struct pool *pool, const struct store *store, struct input_list inputs,
                  const size_t *numbers, size_t count)
{
    if (!count)
        return;
    uint64_t bytes = 0, expected = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += inputs.files[numbers[i]].size;
        expected += expected_bytes(&inputs.files[numbers[i]]);
    }
    /* Rows of small partitions are staged twice: as they come, and merged. */
    uint64_t staged = 2 * expected;
    message_print("%s: reading %zu input%s (%s); expect to need up to about %s of disk space, %s "
                  "of it in %s",
                  store->table->name, count, plural(count), size_text(bytes).text,
                  size_text(staged + expected).text, size_text(staged).text,
                  store_shorten(store, store->table->temp_dir));
    warn_if_short(store, store->table->temp_dir, staged);
    warn_if_short(store, store->workspace, expected);
    json_t *fields = event_fields(store);
    set_count(fields, "inputs", count);
    set_count(fields, "bytes", bytes);
    set_count(fields, "expected_disk_bytes", staged + expected);
    pool_event(pool, "inputs_reading", fields);
}

/* How many files there are of each size, in twentieths of the target. The last counts all above. */
static json_t *sizes_json(const struct manifest *manifest, uint64_t target)
{
    json_int_t counts[24] = {0};
    for (size_t i = 0; i < manifest->output_count; i++)
        counts[MIN(manifest->outputs[i].stamp.size * 20 / target, COUNT_OF(counts) - 1)]++;
    json_t *sizes = json_array();
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_array_append_new(sizes, json_integer(counts[i]));
    return sizes;
}

static void report_table(struct pool *pool, const struct store *store,
                         const struct manifest *manifest, const char *event, size_t files_written,
                         const char *outcome)
{
    struct manifest_totals totals = manifest_add_up(manifest);
    const char *name = store->table->name;
    const char *rejects = store_shorten(store, store->rejects_path);
    if (totals.bad_rows)
        message_print("%s: %" PRIu64 " row%s quarantined: see %s", name, totals.bad_rows,
                      plural(totals.bad_rows), rejects);
    if (totals.bad_values)
        message_print("%s: %" PRIu64 " value%s made null: see %s", name, totals.bad_values,
                      plural(totals.bad_values), rejects);
    struct short_text partitions = {""};
    if (store->table->partition_by.count)
        snprintf(partitions.text, sizeof partitions.text, ", %zu partition%s", totals.partitions,
                 plural(totals.partitions));
    message_print("%s: %s: %" PRIu64 " row%s in %zu file%s (%s%s) at %s", name, outcome,
                  totals.rows, plural(totals.rows), manifest->output_count,
                  plural(manifest->output_count), size_text(totals.output_bytes).text,
                  partitions.text, store->shown_folder);

    json_t *fields = event_fields(store);
    json_object_set_new(fields, "folder", event_text(store->shown_folder));
    set_count(fields, "rows", totals.rows);
    set_count(fields, "bad_rows", totals.bad_rows);
    set_count(fields, "bad_values", totals.bad_values);
    set_count(fields, "partitions", totals.partitions);
    set_count(fields, "files", manifest->output_count);
    set_count(fields, "files_written", files_written);
    set_count(fields, "bytes", totals.output_bytes);
    set_count(fields, "target_bytes", store->table->output.target_bytes);
    json_object_set_new(fields, "sizes", sizes_json(manifest, store->table->output.target_bytes));
    pool_event(pool, event, fields);
}

void report_published(struct pool *pool, const struct store *store, const struct manifest *manifest,
                      size_t files_written, double seconds)
{
    size_t kept = manifest->output_count - files_written;
    struct buffer outcome = {0};
    buffer_format(&outcome, "done in %s", duration_text(seconds).text);
    if (kept)
        buffer_format(&outcome, ", %zu file%s written and %zu kept", files_written,
                      plural(files_written), kept);
    report_table(pool, store, manifest, "table_published", files_written, buffer_string(&outcome));
    buffer_release(&outcome);
}

void report_up_to_date(struct pool *pool, const struct store *store)
{
    report_table(pool, store, &store->manifest, "table_up_to_date", 0, "up to date");
}

void report_print_columns(const struct manifest *manifest)
{
    enum { WIDEST_ALIGNED = 40 };
    struct schema schema = manifest->schema;
    size_t width = 0;
    for (size_t i = 0; i < schema.count; i++)
        width = MAX(width, MIN(strlen(schema.fields[i].name), WIDEST_ALIGNED));
    puts("  columns:");
    for (size_t i = 0; i < schema.count; i++)
        printf("    %-*s  %s%s\n", (int)width, schema.fields[i].name,
               type_name(schema.fields[i].type).text,
               i < manifest->stored_column_count ? "" : "  (partition)");
}
