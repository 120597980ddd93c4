/* A table's own keys, and the rules that tie several together. */
#include <ctype.h>
#include <strings.h>

#include "core/base/pattern.h"
#include "core/base/suggest.h"
#include "core/config/draft.h"

enum { MAX_TABLE_NAME_BYTES = 128 };

/* A leading dot would hide the folder, and is kept for those that a run makes beside it. */
static bool is_folder_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '\\' || iscntrl((unsigned char)*at))
            return false;
    return *name != '.' && strlen(name) <= MAX_TABLE_NAME_BYTES;
}

static void read_name(const struct entry *entry)
{
    if (is_folder_name(entry->value->text))
        read_text(entry);
    else
        node_expected(
            entry->loader, entry->value,
            "a name for the table's folder (no slash, no leading dot, at most 128 bytes)");
}

static const struct choice input_formats[] = {
    {"csv", .number = INPUT_CSV},
    {"tsv", .number = INPUT_TSV},
    {"tab", .number = INPUT_TSV},
    {"fixed_width", .number = INPUT_FIXED_WIDTH},
    {"json", .number = INPUT_JSON},
    {"parquet", .number = INPUT_PARQUET},
    {"delta", .refusal = "export the table to Parquet first"},
    {0},
};

static const struct choice write_modes[] = {
    {"overwrite", .number = false}, {"append", .number = true}, {0}};
static const struct choice layers[] = {
    {"processed", .number = false}, {"curated", .number = true}, {0}};

/* Here YAML's null is a choice, so the row gives no size. */
static void read_on_fail(const struct entry *entry)
{
    const struct node *value = entry->value;
    bool null = value->kind == NODE_NULL || strcasecmp(value->text, "null") == 0;
    if (!null && strcasecmp(value->text, "strict") != 0)
        node_expected(entry->loader, value, "strict or null");
    ((struct draft *)entry->target)->table.null_on_fail = null;
}

static const struct key enforcement_keys[] = {{"on_fail", .read = read_on_fail}, {0}};

static void read_rename(const struct entry *entry)
{
    const struct string_map *rename = entry->field;
    read_map(entry);
    for (size_t i = 0; i < rename->count; i++)
        if (name_matches(rename->items[i].value, ""))
            node_refuse(entry->loader, entry->value, "a new name is empty");
}

static const struct key table_keys[] = {
    {"name", read_name, TABLE(name)},
    {"root", read_path, TABLE(root)},
    {"path", read_glob, TABLE(path)},
    {"archives", read_glob, DRAFT(archives)},
    {"files", read_list, TABLE(members)},
    {"preprocess", read_section, .keys = preprocess_keys},
    {"format", read_choice, TABLE(format), .choices = input_formats},
    {"read_options", read_read_options, TABLE(read), .keys = read_option_keys},
    {"fixed_width_spec", read_fixed_spec, TABLE(fixed.columns)},
    {"min_line_length", read_integer, TABLE(fixed.min_line_length), .max = UINT32_MAX},
    {"naming_pattern", read_text, TABLE(naming_pattern)},
    {"hive_partitioning", read_boolean, TABLE(hive_partitioning)},
    {"metadata", read_map, TABLE(metadata)},
    {"rename", read_rename, TABLE(rename)},
    {"schema", read_schema, TABLE(declared)},
    {"type_enforcement", read_section, .keys = enforcement_keys},
    {"transformation", read_transformation, TABLE(transformation), .keys = transformation_keys},
    {"per", read_choice, TABLE(transformation.per), .choices = transformation_scopes},
    {"write_mode", read_choice, TABLE(append), .choices = write_modes},
    {"output_layer", read_choice, TABLE(curated_only), .choices = layers},
    {.keys = inherited_keys},
};

/* Where the table's key stands, or else the table. */
static struct place place_of(const struct node *map, const char *key)
{
    const struct node *value = node_find(map, key);
    return value ? value->place : map->place;
}

/* A key with a bad value counts, since that mistake is already reported. */
static bool is_given(const struct node *map, const char *key)
{
    const struct node *value = node_find(map, key);
    return value && value->kind != NODE_NULL;
}

static void settle_inputs(struct loader *loader, const struct node *map, struct draft *draft)
{
    struct table_config *table = &draft->table;
    if (is_given(map, "path") == is_given(map, "archives"))
        mistake_add(loader, place_of(map, "archives"),
                    "a table needs either \"path\" or \"archives\"");
    if (draft->archives)
        table->path = draft->archives;

    bool has_spec = is_given(map, "fixed_width_spec");
    if (has_spec && table->format == INPUT_BY_EXTENSION)
        table->format = INPUT_FIXED_WIDTH;
    if (has_spec != (table->format == INPUT_FIXED_WIDTH))
        mistake_add(loader, place_of(map, "format"),
                    "format: fixed_width and fixed_width_spec go together");
    else if (!has_spec && is_given(map, "min_line_length"))
        mistake_add(loader, place_of(map, "min_line_length"),
                    "min_line_length is only for format: fixed_width");
}

/* Adds the columns that naming_pattern and metadata make. False if the pattern is bad. */
static bool claim_added_columns(struct loader *loader, const struct node *map,
                                const struct table_config *table, struct interner *names)
{
    for (size_t i = 0; i < table->metadata.count; i++)
        name_claim(loader, names, table->metadata.items[i].key, place_of(map, "metadata"));
    if (!table->naming_pattern)
        return true;
    struct place place = place_of(map, "naming_pattern");
    struct error err;
    struct pattern *pattern = pattern_create(table->naming_pattern, false, &err);
    if (!pattern) {
        mistake_add_error(loader, place, "naming_pattern", &err);
        return false;
    }
    for (size_t group = 1; group <= pattern_group_count(pattern); group++) {
        const char *name = pattern_group_name(pattern, group);
        if (name)
            name_claim(loader, names, name, place);
    }
    pattern_destroy(pattern);
    return true;
}

static void check_partition_column(struct loader *loader, struct place place, const char *column,
                                   const struct table_config *table, const struct interner *added)
{
    struct suggestion suggestion = {.typed = column};
    if (schema_find(table->declared, column) >= 0)
        return;
    for (size_t i = 0; i < added->count; i++) {
        if (name_matches(added->items[i].data, column))
            return;
        suggestion_offer(&suggestion, added->items[i].data);
    }
    for (size_t i = 0; i < table->declared.count; i++)
        suggestion_offer(&suggestion, table->declared.fields[i].name);
    mistake_add(
        loader, place,
        "partition_by: %s is not in schema, naming_pattern or metadata; the nearest is \"%s\"",
        quoted_text(bytes_of(column)).text, suggestion.nearest);
}

static void check_columns(struct loader *loader, const struct node *map,
                          const struct table_config *table)
{
    struct interner added = {0};
    struct place place = place_of(map, "partition_by");
    bool all_known = claim_added_columns(loader, map, table, &added) && table->declared.count &&
                     !table->hive_partitioning && table->format != INPUT_FIXED_WIDTH;
    for (size_t i = 0; i < table->partition_by.count; i++) {
        const char *column = table->partition_by.items[i];
        if (table->output.salt_rows && name_matches(column, "salt"))
            mistake_add(loader, place, "partition_by: salting adds its own level named salt");
        else if (all_known)
            check_partition_column(loader, place, column, table, &added);
    }
    interner_release(&added);
}

struct table_config table_read(struct loader *loader, const struct node *map,
                               const struct draft *inherited)
{
    struct draft draft = *inherited;
    if (map->kind != NODE_MAP) {
        node_expected(loader, map, "a table, with a name and a path");
        return draft.table;
    }
    draft_read(loader, table_keys, map, &draft);
    if (!is_given(map, "name"))
        mistake_add(loader, map->place, "a table needs a \"name\"");
    settle_inputs(loader, map, &draft);
    draft_settle_folders(loader, &draft);
    draft_settle_output(loader, &draft);
    draft_settle_transformation(loader, map, &draft);
    check_columns(loader, map, &draft.table);
    return draft.table;
}
