/* Schemas and fixed-width specs. */
#include "core/config/draft.h"

enum { MAX_LINE_BYTES = 64 << 20 };

/* The value itself, or the contents of the file that it names; NULL after a mistake. */
static const struct node *inline_or_file(const struct entry *entry)
{
    if (entry->value->kind != NODE_SCALAR)
        return entry->value;
    const char *path;
    read_path(&(struct entry){entry->loader, entry->key, entry->value, NULL, &path});
    return path ? document_load(entry->loader, path, &entry->value->place) : NULL;
}

static struct type type_read(struct loader *loader, const struct node *value)
{
    struct type type = {0};
    struct error err;
    if (!node_text(loader, value) || type_parse(value->text, &type, &err) == 0)
        return type;
    if (strchr(value->text, '(') && !strchr(value->text, ')'))
        error_hint(&err, "inside { } a comma ends a value, so write \"DECIMAL(9,2)\" in quotes");
    mistake_add_error(loader, value->place, value->key, &err);
    return type;
}

static bool has_columns(struct loader *loader, const struct node *node, enum node_kind kind,
                        const char *what)
{
    if (node->kind != kind)
        node_expected(loader, node, what);
    else if (node->count == 0 || node->count > MAX_COLUMNS)
        node_refuse(loader, node, "expected 1 to %d columns, not %zu", MAX_COLUMNS, node->count);
    else
        return true;
    return false;
}

static void read_fields(const struct entry *entry)
{
    const struct node *map = entry->value;
    if (!has_columns(entry->loader, map, NODE_MAP, "a mapping of column names to types"))
        return;
    struct field *fields = arena_new(entry->loader->arena, map->count, sizeof *fields);
    struct interner seen = {0};
    for (size_t i = 0; i < map->count; i++) {
        name_claim(entry->loader, &seen, map->items[i].key, map->items[i].place);
        fields[i] = (struct field){map->items[i].key, type_read(entry->loader, &map->items[i])};
    }
    interner_release(&seen);
    *(struct schema *)entry->field = (struct schema){fields, map->count};
}

static const struct key schema_file_keys[] = {
    {"columns", read_fields, .alias = "schema"},
    {"name", .read = read_later},
    {0},
};

/* A column that is named "columns" has a type beside it, not a mapping. */
static bool wraps_columns(const struct node *map, const char *key)
{
    const struct node *value = node_find(map, key);
    return value && !node_is_text(value);
}

void read_schema(const struct entry *entry)
{
    struct entry fields = *entry;
    fields.value = inline_or_file(entry);
    if (wraps_columns(fields.value, "columns") || wraps_columns(fields.value, "schema"))
        keys_read(entry->loader, schema_file_keys, fields.value, entry->field, NULL);
    else if (fields.value)
        read_fields(&fields);
}

static bool require_key(struct loader *loader, const struct node *map, const char *key)
{
    const struct node *value = node_find(map, key);
    if (value && value->kind != NODE_NULL)
        return true;
    if (map->kind == NODE_MAP || map->kind == NODE_NULL)
        node_refuse(loader, map, "the key \"%s\" is missing", key);
    return false;
}

static void read_column_type(const struct entry *entry)
{
    struct fixed_column *column = entry->target;
    column->type = type_read(entry->loader, entry->value);
    column->typed = true;
}

#define COLUMN(member) FIELD_OF(struct fixed_column, member)

static const struct key fixed_column_keys[] = {
    {"name", read_text, COLUMN(name)},
    {"start", read_integer, COLUMN(start), .max = MAX_LINE_BYTES},
    {"length", read_integer, COLUMN(length), .min = 1, .max = MAX_LINE_BYTES},
    {"type", read_column_type, COLUMN(type)},
    {"trim", read_boolean, COLUMN(trim)},
    {"implied_decimals", read_integer, COLUMN(implied_decimals), .max = DECIMAL_MAX_DIGITS},
    {0},
};

static struct fixed_column fixed_column_read(struct loader *loader, const struct node *map)
{
    static const struct fixed_column defaults = {.trim = true};
    struct fixed_column column = defaults;
    keys_read(loader, fixed_column_keys, map, &column, &defaults);
    require_key(loader, map, "name");
    require_key(loader, map, "start");
    require_key(loader, map, "length");
    enum type_id id = column.type.id;
    if (column.implied_decimals && column.typed && id != TYPE_DECIMAL && id != TYPE_DOUBLE &&
        id != TYPE_FLOAT)
        node_refuse(loader, map,
                    "implied_decimals needs the type DECIMAL, DOUBLE or FLOAT, or none");
    return column;
}

static void read_fixed_columns(const struct entry *entry)
{
    const struct node *list = entry->value;
    if (!has_columns(entry->loader, list, NODE_LIST, "a list of {name, start, length}"))
        return;
    struct fixed_column *columns = arena_new(entry->loader->arena, list->count, sizeof *columns);
    struct interner seen = {0};
    for (size_t i = 0; i < list->count; i++) {
        columns[i] = fixed_column_read(entry->loader, &list->items[i]);
        if (columns[i].name)
            name_claim(entry->loader, &seen, columns[i].name, list->items[i].place);
    }
    interner_release(&seen);
    struct fixed_spec *spec = &((struct draft *)entry->target)->table.fixed;
    spec->columns = columns;
    spec->column_count = list->count;
}

static const struct key filter_keys[] = {
    {"position", read_integer, TABLE(fixed.filter_position), .max = MAX_LINE_BYTES},
    {"length", read_integer, TABLE(fixed.filter_length), .min = 1, .max = MAX_LINE_BYTES},
    {"value", read_text, TABLE(fixed.filter_value)},
    {0},
};

static void read_filter(const struct entry *entry)
{
    struct fixed_spec *spec = &((struct draft *)entry->target)->table.fixed;
    read_section(entry);
    require_key(entry->loader, entry->value, "position");
    if (!require_key(entry->loader, entry->value, "value") || !spec->filter_value)
        return;
    size_t size = strlen(spec->filter_value);
    if (!spec->filter_length)
        spec->filter_length = (uint32_t)size;
    if (size > spec->filter_length || !spec->filter_length)
        node_refuse(entry->loader, entry->value, "the value must fit in the length");
}

static const struct key fixed_spec_keys[] = {
    {"columns", read_fixed_columns, TABLE(fixed.columns)},
    {"record_type_filter", read_filter, TABLE(fixed.filter_value), .keys = filter_keys},
    {"min_line_length", read_integer, TABLE(fixed.min_line_length), .max = MAX_LINE_BYTES},
    {0},
};

void read_fixed_spec(const struct entry *entry)
{
    const struct node *map = inline_or_file(entry);
    if (!map)
        return;
    draft_read(entry->loader, fixed_spec_keys, map, entry->target);
    require_key(entry->loader, map, "columns");
}
