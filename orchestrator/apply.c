#include <jansson.h>
#include <sys/stat.h>

#include "core/config/paths.h"
#include "core/ingest/store/store.h"
#include "core/map/apply_call.h"
#include "core/read/listing.h"
#include "orchestrator/command.h"
#include "orchestrator/tasks/start.h"

enum { DEFAULT_ROWS = 10000 };

static const struct mode {
    const char *name;
    bool reads_table;
    enum option_id needed, optional; /* of the options that belong to one mode */
} modes[] = {
    {"rows", true, OPTION_END, OPTION_ROWS},    {"groups", true, OPTION_BY, OPTION_ORDER_BY},
    {"index", false, OPTION_TIMES, OPTION_END}, {"table", true, OPTION_END, OPTION_END},
    {"once", false, OPTION_END, OPTION_END},
};

static int mode_check(const struct mode *mode, const struct options *options, struct error *err)
{
    static const enum option_id particular[] = {OPTION_ROWS, OPTION_BY, OPTION_ORDER_BY,
                                                OPTION_TIMES, OPTION_SOURCE};
    for (size_t i = 0; i < COUNT_OF(particular); i++) {
        enum option_id id = particular[i];
        bool is_taken = id == mode->needed || id == mode->optional ||
                        (id == OPTION_SOURCE && mode->reads_table);
        if (option_given(options, id) ? !is_taken : id == mode->needed)
            return error_set(err, ERROR_USAGE, "apply %s %s --%s", mode->name,
                             is_taken ? "needs" : "takes no", option_table[id].name);
    }
    if (!option_given(options, OPTION_UDF))
        return error_set(err, ERROR_USAGE, "apply needs --udf FILE.py:NAME");
    return 0;
}

static const struct mode *mode_find(const struct options *options, struct error *err)
{
    const char *name = option_operand(options, 0);
    for (const struct mode *mode = modes; mode < modes + COUNT_OF(modes); mode++)
        if (strcmp(mode->name, name) == 0)
            return mode_check(mode, options, err) < 0 ? NULL : mode;
    error_set(err, ERROR_USAGE, "expected rows, groups, index, table or once, not %s",
              quoted_text(bytes_of(name)).text);
    return NULL;
}

/* Fails on a name that is not UTF-8. */
static int plan_add(json_t *plan, const char *key, json_t *value, struct error *err)
{
    json_t *list = json_object_get(plan, key);
    if ((list ? json_array_append_new(list, value) : json_object_set_new(plan, key, value)) < 0)
        return error_set(err, ERROR_USAGE, "apply takes only paths and names that are UTF-8");
    return 0;
}

static int plan_add_file(json_t *plan, const char *name, struct stamp stamp, struct error *err)
{
    return plan_add(plan, "files",
                    json_pack("[sII]", name, (json_int_t)stamp.size, (json_int_t)stamp.modified_ns),
                    err);
}

static int file_plan(json_t *plan, const char *path, struct error *err)
{
    struct stat info;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode)) {
        error_set(err, ERROR_USAGE, "--table: %s is not a file", path);
        return error_hint(err, "give one Parquet file, or the name of one of the project's tables");
    }
    TRY(plan_add(plan, "folder", json_string("/"), err));
    return plan_add_file(plan, path, (struct stamp){(uint64_t)info.st_size, time_ns(info.st_mtim)},
                         err);
}

/* The files are taken as they are now, since a copy of a project has new times. */
static int store_plan(json_t *plan, struct store *store, struct error *err)
{
    const struct manifest *manifest = &store->manifest;
    if (!manifest->generation) {
        error_set(err, ERROR_USAGE, "the table %s has not been ingested", store->table->name);
        return error_hint(err, "`fairway run` ingests it");
    }
    TRY(plan_add(plan, "folder", json_string(store->folder), err));
    for (size_t i = 0; i < manifest->schema.count; i++) {
        const struct field *field = &manifest->schema.fields[i];
        TRY(plan_add(plan, "columns", json_pack("[ss]", field->name, type_name(field->type).text),
                     err));
    }
    struct tree tree;
    int result = tree_scan(&tree, store->folder, err);
    for (size_t i = 0; result == 0 && i < manifest->output_count; i++) {
        const char *name = manifest->outputs[i].path;
        const struct tree_entry *found = tree_find(&tree, name);
        if (!found) {
            error_set(err, ERROR_FAILED, "%s/%s is missing", store->shown_folder, name);
            error_hint(err, "`fairway run` makes it again");
        }
        result = found ? plan_add_file(plan, name, found->stamp, err) : -1;
    }
    tree_release(&tree);
    return result;
}

static int table_plan(json_t *plan, struct start *start, struct error *err)
{
    struct config *config = start->config;
    const char *source = option_text(start->options, OPTION_SOURCE);
    if (apply_names_file(source))
        return file_plan(plan, path_absolute(&config->arena, start->spec.folder, source), err);
    if (!source && config->table_count > 1)
        return error_set(err, ERROR_USAGE, "the project has several tables: name one with --table");
    const struct table_config *table =
        source ? config_find_table(config, source, err) : config->tables;
    if (!table)
        return -1;
    struct store store;
    struct table_config curated = table_config_curated(table);
    int result = store_inspect(&store, &curated, err);
    if (result == 0)
        result = store_plan(plan, &store, err);
    store_close(&store);
    return result;
}

static int plan_fill(json_t *plan, const struct mode *mode, struct start *start, struct error *err)
{
    struct string_list by = start->options->values[OPTION_BY];
    struct string_list order_by = start->options->values[OPTION_ORDER_BY];
    for (size_t i = 0; i < by.count; i++)
        TRY(plan_add(plan, "by", json_string(by.items[i]), err));
    for (size_t i = 0; i < order_by.count; i++)
        TRY(plan_add(plan, "order_by", json_string(order_by.items[i]), err));
    return mode->reads_table ? table_plan(plan, start, err) : 0;
}

static int apply_start(struct start *start, const struct mode *mode, struct error *err)
{
    const struct options *options = start->options;
    struct map_spec *spec = &start->spec;
    struct arena *arena = &start->config->arena;
    TRY(start_draft(start, err));
    json_t *plan = json_pack("{ss sI sI s[] s[] s[] s[]}", "mode", mode->name, "rows",
                             (json_int_t)option_number(options, OPTION_ROWS, DEFAULT_ROWS), "times",
                             (json_int_t)option_number(options, OPTION_TIMES, 1), "by", "order_by",
                             "columns", "files");
    int result = plan_fill(plan, mode, start, err);
    char *text = json_dumps(plan, JSON_COMPACT | JSON_ENSURE_ASCII);
    spec->apply = arena_format(arena, "%s", text);
    free(text);
    json_decref(plan);
    TRY(result);
    spec->has_groups = mode->needed == OPTION_BY;
    spec->has_one_task = mode->needed == OPTION_END && mode->optional == OPTION_END;
    spec->temp_dir = start->config->temp_dir;
    if (option_given(options, OPTION_FIGURES))
        spec->figure_dir = path_absolute(arena, spec->folder, option_text(options, OPTION_FIGURES));
    wire_put_string(&start->identity, spec->apply);
    wire_put_string(&start->identity, spec->figure_dir);
    return start_run(start, err);
}

static int apply_run(const struct options *options, struct error *err)
{
    const struct mode *mode = mode_find(options, err);
    if (!mode)
        return -1;
    bool needs_tables = mode->reads_table && !apply_names_file(option_text(options, OPTION_SOURCE));
    struct start start = {
        apply_command.name, options,
        .config = options_load_config(options, needs_tables ? NEED_TABLES : NEED_SETTINGS, err)};
    int result = start.config ? apply_start(&start, mode, err) : -1;
    start_release(&start);
    return result;
}

const struct command apply_command = {
    .name = "apply",
    .operands = "rows|groups|index|table|once",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "run a Python function over a table, its groups, or an index",
    .description =
        "The function gets a pandas DataFrame: a chunk of rows, a whole group, or the whole table. "
        "With index it gets each number from 1 to --times, and with once nothing. What it returns "
        "is joined into one table, and what it draws with matplotlib is saved as PNG files.\n"
        "The service level caps --parallel. Under Slurm, naming no level means the whole "
        "allocation, and naming one shrinks the request to its cap.",
    .options =
        (const enum option_id[]){OPTION_UDF,        OPTION_SOURCE,  OPTION_ROWS,    OPTION_BY,
                                 OPTION_ORDER_BY,   OPTION_TIMES,   OPTION_PARAM,   OPTION_PARAMS,
                                 OPTION_PARALLEL,   OPTION_SERVICE, OPTION_WORKERS, LIMIT_OPTIONS,
                                 OPTION_NO_COLLECT, OPTION_AFRESH,  OPTION_DISCARD, SHOW_OPTIONS,
                                 OPTION_FIGURES,    OPTION_CONFIG,  PLACE_OPTIONS,  OPTION_DRY_RUN,
                                 OPTION_END},
    .examples =
        (const struct example[]){
            {"apply groups --table visits --by state --udf work.py:fit --service HIGH",
             "each state's rows, eight at a time"},
            {"apply index --times 1000 --udf work.py:simulate --slurm --nodes 2 -o runs.parquet",
             "a thousand calls, on two whole nodes"},
            {0},
        },
    .run = apply_run,
};
