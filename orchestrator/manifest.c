#include <inttypes.h>
#include <jansson.h>

#include "core/ingest/report.h"
#include "core/ingest/store/lineage.h"
#include "core/ingest/store/publish.h"
#include "core/schedule/run_record.h"
#include "orchestrator/command.h"

static bool has_present_config(const struct store *store)
{
    for (enum config_aspect aspect = 0; aspect <= ASPECT_CHECKS; aspect++)
        if (!manifest_has_config(&store->manifest, store->table, aspect))
            return false;
    return true;
}

static struct short_text config_text(const struct manifest *manifest)
{
    uint64_t mixed = 0;
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        mixed = mixed * 31 + manifest->config[aspect].low;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64, mixed);
    return out;
}

static void print_file(const char *path, uint64_t size, uint64_t rows)
{
    printf("    %s  %s, %" PRIu64 " row%s\n", path, size_text(size).text, rows, plural(rows));
}

static void print_lineage(void *arg, const struct lineage *group)
{
    enum { NAMED = 3 };
    (void)arg;
    for (size_t i = 0; i < group->file_count; i++)
        print_file(group->files[i].path, group->files[i].stamp.size, group->files[i].rows);
    for (size_t i = 0; i < MIN(group->input_count, NAMED); i++)
        printf("%s %s", i ? "," : "      from", group->inputs[i]->path);
    if (group->input_count > NAMED)
        printf(" and %zu more", group->input_count - NAMED);
    putchar('\n');
}

static void print_table(const struct store *store)
{
    const struct manifest *manifest = &store->manifest;
    if (!manifest->generation) {
        printf("%s: not ingested yet\n", store->table->name);
        return;
    }
    struct manifest_totals totals = manifest_add_up(manifest);
    printf("%s: %" PRIu64 " row%s at %s\n", store->table->name, totals.rows, plural(totals.rows),
           manifest->folder);
    printf("  run: %s%s\n", manifest->run,
           manifest->is_reset ? " (reset since: the next run rebuilds the table)" : "");
    printf("  config: %s%s\n", config_text(manifest).text,
           has_present_config(store) ? "" : " (changed since)");
    if (totals.bad_rows || totals.bad_values)
        printf("  rejects: %" PRIu64 " row%s and %" PRIu64 " value%s, in %s\n", totals.bad_rows,
               plural(totals.bad_rows), totals.bad_values, plural(totals.bad_values),
               store_shorten(store, store->rejects_path));
    report_print_columns(manifest);
    printf("  inputs (%zu, %s):\n", manifest->input_count, size_text(totals.input_bytes).text);
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *input = &manifest->inputs[i];
        print_file(input->path, input->stamp.size, input->rows);
    }
    printf("  outputs (%zu, %s):\n", manifest->output_count, size_text(totals.output_bytes).text);
    lineage_visit(manifest, print_lineage, NULL);
}

static json_t *file_json(const char *path, uint64_t size, uint64_t rows)
{
    return json_pack("{so sI sI}", "path", event_text(path), "bytes", (json_int_t)size, "rows",
                     (json_int_t)rows);
}

struct json_listing {
    const struct manifest *manifest;
    json_t *inputs, *outputs;
};

static void add_lineage(void *arg, const struct lineage *group)
{
    const struct json_listing *listing = arg;
    json_t *files = json_array(), *inputs = json_array();
    for (const struct manifest_output *file = group->files; file < group->files + group->file_count;
         file++)
        json_array_append_new(files, file_json(file->path, file->stamp.size, file->rows));
    for (size_t i = 0; i < group->input_count; i++) {
        size_t number = (size_t)(group->inputs[i] - listing->manifest->inputs);
        json_array_append(inputs, json_object_get(json_array_get(listing->inputs, number), "path"));
    }
    const char *partition = listing->manifest->partitions.items[group->files->partition].data;
    json_array_append_new(listing->outputs,
                          json_pack("{so so so}", "partition", event_text(partition), "files",
                                    files, "inputs", inputs));
}

static json_t *columns_json(const struct manifest *manifest)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < manifest->schema.count; i++) {
        const struct field *field = &manifest->schema.fields[i];
        json_array_append_new(columns, json_pack("{so ss sb}", "name", event_text(field->name),
                                                 "type", type_name(field->type).text, "partition",
                                                 i >= manifest->stored_column_count));
    }
    return columns;
}

static json_t *table_json(const struct store *store)
{
    const struct manifest *manifest = &store->manifest;
    if (!manifest->generation)
        return json_pack("{so sb}", "name", event_text(store->table->name), "ingested", false);
    struct json_listing listing = {manifest, json_array(), json_array()};
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *input = &manifest->inputs[i];
        json_array_append_new(listing.inputs,
                              file_json(input->path, input->stamp.size, input->rows));
    }
    lineage_visit(manifest, add_lineage, &listing);
    struct manifest_totals totals = manifest_add_up(manifest);
    return json_pack(
        "{so sb so ss so sb ss sb sI sI sI so so so}", "name", event_text(store->table->name),
        "ingested", true, "folder", event_text(manifest->folder), "format",
        manifest->format == OUTPUT_HDF5 ? "hdf5" : "parquet", "run", event_text(manifest->run),
        "reset", manifest->is_reset, "config", config_text(manifest).text, "config_changed",
        !has_present_config(store), "rows", (json_int_t)totals.rows, "bad_rows",
        (json_int_t)totals.bad_rows, "bad_values", (json_int_t)totals.bad_values, "columns",
        columns_json(manifest), "inputs", listing.inputs, "outputs", listing.outputs);
}

static int show_tables(const struct config *config, bool as_json, struct error *err)
{
    json_t *tables = json_array();
    json_t *document = json_pack("{so}", "tables", tables);
    int result = 0;
    for (size_t i = 0; i < config->table_count && result == 0; i++) {
        struct store store;
        result = store_inspect(&store, &config->tables[i], err);
        if (result == 0 && as_json)
            json_array_append_new(tables, table_json(&store));
        else if (result == 0)
            print_table(&store);
        store_close(&store);
    }
    if (result == 0 && as_json) {
        json_dumpf(document, stdout, 0);
        putchar('\n');
    }
    json_decref(document);
    return result;
}

/* The record stays, since it alone says which files are fairway's and which inputs have vanished.
 */
static int reset_table(const struct table_config *table, struct error *err)
{
    struct store store;
    int result = store_open(&store, table, NULL, err);
    store.manifest.is_reset = true;
    if (result == 0 && store.manifest.generation)
        result = publish(&store, &store.manifest, false, err);
    if (result == 0)
        message_print("%s: the next run will read every input and rebuild the table", table->name);
    store_close(&store);
    return result;
}

static int manifest_run(const struct options *options, struct error *err)
{
    const char *action = option_operand(options, 0);
    bool resets = action && strcmp(action, "reset") == 0;
    if (action && !resets && strcmp(action, "show") != 0)
        return error_set(err, ERROR_USAGE, "manifest takes show or reset, not %s",
                         quoted_text(bytes_of(action)).text);
    struct config *config = options_load_config(options, NEED_TABLES, err);
    if (!config)
        return -1;
    int result = resets ? 0 : show_tables(config, option_given(options, OPTION_JSON), err);
    for (size_t i = 0; resets && i < config->table_count && result == 0; i++)
        result = reset_table(&config->tables[i], err);
    config_destroy(config);
    return result;
}

const struct command manifest_command = {
    .name = "manifest",
    .operands = "[show|reset]",
    .max_operands = 1,
    .summary = "show or reset the record of which inputs made which files",
    .description = "show lists each table's columns, with the true types of its partition columns, "
                   "its inputs, and its files with the inputs that they came from.\n"
                   "reset makes the next run read every input again. It changes no table, and that "
                   "run still stops if an input has vanished.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, OPTION_JSON, OPTION_END},
    .examples = (const struct example[]){{"manifest show --table visits", "one table's record"},
                                         {"manifest reset", "rebuild all tables at the next run"},
                                         {0}},
    .run = manifest_run,
};
