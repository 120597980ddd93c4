#include "tests/unit/unit.h"

#include <stdio.h>

#include "core/base/file.h"
#include "core/config/config.h"

struct project {
    char folder[64];
    struct config *config;
    struct error err;
};

static int project_create(void **state)
{
    struct project *project = *state = memory_new(1, sizeof *project);
    snprintf(project->folder, sizeof project->folder, "/tmp/fairway-config-XXXXXX");
    unsetenv("FAIRWAY_SITE_CONFIG");
    return mkdtemp(project->folder) ? 0 : -1;
}

static int project_destroy(void **state)
{
    struct project *project = *state;
    int status = folder_remove(project->folder, &project->err);
    config_destroy(project->config);
    free(project);
    return status;
}

/* The caller frees the path. */
static char *project_write(struct project *project, const char *name, const char *text)
{
    char *path = string_format("%s/%s", project->folder, name), *parent = path_parent(path);
    assert_int_equal(folder_create(parent, &project->err), 0);
    assert_int_equal(file_replace(path, bytes_of(text), false, &project->err), 0);
    free(parent);
    return path;
}

static const struct config *project_load(struct project *project, const char *text)
{
    char *path = project_write(project, "config/main.yaml", text);
    config_destroy(project->config);
    project->config = config_load(path, NEED_TABLES, &project->err);
    free(path);
    if (!project->config)
        fail_msg("%s", project->err.message);
    return project->config;
}

static void settings_know_their_origin(void **state)
{
    struct project *project = *state;
    char *site = project_write(project, "site.yaml",
                               "slurm: {nodes: 9, qos: low, mem_per_node: 1T, setup: [a]}");
    setenv("FAIRWAY_SITE_CONFIG", site, 1);
    free(site);
    free(project_write(project, "config/spark.yaml", "nodes: 3\ntime: 1-2\naccount: lab"));
    const struct settings *settings =
        &project_load(project, "engine: pyspark\n"
                               "slurm: {account: mine, mem_per_cpu: 1.5G, setup: b, qos: null}\n"
                               "sources: [{name: t, path: t.csv}]")
             ->settings;
    assert_int_equal(settings->engine.number, ENGINE_MPI);
    assert_int_equal(settings->nodes.number, 3);
    assert_int_equal(settings->nodes.origin, ORIGIN_CONFIG);
    assert_int_equal(settings->qos.origin, ORIGIN_SITE);
    assert_int_equal(settings->cpus_per_node.origin, ORIGIN_UNSET);
    assert_int_equal(settings->mem_per_node.origin, ORIGIN_UNSET);
    assert_int_equal(settings->mem_per_cpu.number, 1536);
    assert_int_equal(settings->time.number, 26 * 3600);
    assert_string_equal(settings->account.text, "mine");
    assert_int_equal(settings->setup.count, 2);
    assert_string_equal(settings->setup.items[0], "a");
}

static void sizes_are_read_as_slurm_reads_them(void **state)
{
    (void)state;
    static const struct {
        enum setting_kind kind;
        const char *text;
        int64_t number; /* -1: refused */
    } cases[] = {
        {SETTING_TIME, "90", 5400},        {SETTING_TIME, "1:30", 90},
        {SETTING_TIME, "24:00:00", 86400}, {SETTING_TIME, "1-0:30", 88200},
        {SETTING_TIME, "1-1:1:1", 90061},  {SETTING_TIME, "1:2:3:4", -1},
        {SETTING_TIME, "2h", -1},          {SETTING_TIME, "1:", -1},
        {SETTING_MEMORY, "500", 500},      {SETTING_MEMORY, "16gb", 16384},
        {SETTING_MEMORY, "1K", 1},         {SETTING_MEMORY, "-1G", -1},
        {SETTING_MEMORY, "1e3", -1},       {SETTING_MEMORY, "G", -1},
        {SETTING_POSITIVE, "0", -1},       {SETTING_POSITIVE, "99999999999999999999", -1},
        {SETTING_WORD, "a,b", 0},          {SETTING_WORD, "a\nb", -1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct setting setting = {0};
        struct error err;
        int status = setting_parse(&setting, cases[i].kind, cases[i].text, ORIGIN_FLAG, &err);
        assert_int_equal(status < 0 ? -1 : (int64_t)setting.number, cases[i].number);
    }
}

static void tables_inherit_key_by_key(void **state)
{
    const struct table_config *tables =
        project_load(*state, "tables:\n"
                             "  - {name: a, path: a.csv}\n"
                             "  - name: b\n"
                             "    path: b.csv\n"
                             "    partition_by: null\n"
                             "    storage: {format: hdf5}\n"
                             "    validations: {level1: {check_nulls: [y]}, check_nulls: z,\n"
                             "                  max_rows: null}\n"
                             "partition_by: [p]\n"
                             "performance: {target_file_size_mb: 0.5}\n"
                             "validations: {min_rows: 2, max_rows: 5, check_nulls: [x]}\n")
            ->tables;
    assert_int_equal(tables[0].partition_by.count, 1);
    assert_int_equal(tables[0].output.codec, CODEC_SNAPPY);
    assert_int_equal(tables[0].validations.max_rows, 5);
    assert_string_equal(tables[0].validations.not_null.items[0], "x");
    assert_int_equal(tables[1].partition_by.count, 0);
    assert_int_equal(tables[1].output.codec, CODEC_GZIP);
    assert_int_equal(tables[1].output.target_bytes, 512 << 10);
    assert_int_equal(tables[1].validations.min_rows, 2);
    assert_int_equal(tables[1].validations.max_rows, -1);
    assert_int_equal(tables[1].validations.not_null.count, 2);
    assert_string_equal(tables[1].validations.not_null.items[0], "y");
}

static void paths_expand_and_start_at_the_project(void **state)
{
    setenv("HOME", "/home/nobody", 1);
    setenv("STUDY", "a b", 1);
    const struct config *config =
        project_load(*state, "storage: {root: ./out//, scratch_dir: ~/t}\n"
                             "tables: [{name: t, root: 'x/../${STUDY}2', path: $STUDY/$$1$.csv}]");
    const struct table_config *table = config->tables;
    assert_string_equal(path_within(table->processed_dir, config->project_dir), "out/processed");
    assert_string_equal(path_within(table->root, config->project_dir), "a b2");
    assert_string_equal(table->temp_dir, "/home/nobody/t");
    assert_string_equal(table->path, "a b/$1$.csv");
    assert_string_equal(path_within(config->path, config->project_dir), "config/main.yaml");
}

static void schema_files_take_each_form(void **state)
{
    static const char *const forms[] = {"columns: int\nb: DECIMAL(9,2)",
                                        "columns: {columns: INTEGER, b: 'decimal(9,2)'}",
                                        "name: t\nschema:\n  columns: Int\n  b: DECIMAL(9,2)"};
    const struct field fields[] = {{"columns", {.id = TYPE_INTEGER}},
                                   {"b", {TYPE_DECIMAL, 9, .scale = 2}}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        free(project_write(*state, "t.yaml", forms[i]));
        const struct config *config =
            project_load(*state, "tables: [{name: t, path: t.csv, schema: t.yaml}]");
        assert_true(schema_equal(config->tables->declared, (struct schema){fields, 2}));
    }
}

static void own_keys_beat_merged_ones(void **state)
{
    const struct table_config *table =
        project_load(*state, "x-a: &a {path: a.csv, format: tsv, name: a}\n"
                             "x-b: &b {path: b.csv, write_mode: append}\n"
                             "tables: [{<<: [*a, *b], name: t}]")
            ->tables;
    assert_string_equal(table->name, "t");
    assert_string_equal(table->path, "a.csv");
    assert_int_equal(table->format, INPUT_TSV);
    assert_true(table->append);
}

static void a_digest_follows_only_its_aspect(void **state)
{
    static const struct {
        const char *keys;
        int aspect; /* -1: none */
    } changes[] = {
        {"read_options: {header: true}, storage: {root: elsewhere}", -1},
        {"validations: {min_rows: 4}, performance: {split_size_mb: 1}", -1},
        {"read_options: {null_values: [x]}", ASPECT_ROWS},
        {"schema: {a: INT}", ASPECT_ROWS},
        {"performance: {compression: zstd}", ASPECT_LAYOUT},
        {"validations: {check_range: {a: {min: 1}}}", ASPECT_CHECKS},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        char *text = string_format("tables: [{name: t, path: t.csv, %s}]", changes[i].keys);
        const struct table_config *table = project_load(*state, text)->tables;
        free(text);
        struct buffer sent = {0};
        struct arena arena = {0};
        table_config_put(&sent, table);
        struct wire in = wire_open(buffer_bytes(&sent));
        const struct table_config *received = table_config_get(&in, &arena);
        assert_false(in.broken);
        for (int aspect = ASPECT_ROWS; aspect <= ASPECT_CHECKS; aspect++)
            assert_int_equal(digest_equal(table_config_digest(received, aspect),
                                          table_config_digest(&table_config_defaults, aspect)),
                             aspect != changes[i].aspect);
        arena_release(&arena);
        buffer_release(&sent);
    }
}

#define IN_PROJECT(test) cmocka_unit_test_setup_teardown(test, project_create, project_destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_PROJECT(settings_know_their_origin),
        cmocka_unit_test(sizes_are_read_as_slurm_reads_them),
        IN_PROJECT(tables_inherit_key_by_key),
        IN_PROJECT(paths_expand_and_start_at_the_project),
        IN_PROJECT(schema_files_take_each_form),
        IN_PROJECT(own_keys_beat_merged_ones),
        IN_PROJECT(a_digest_follows_only_its_aspect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
