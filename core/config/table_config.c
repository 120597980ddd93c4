/* A table's config travels as (member number, value) pairs for the members that differ from their
 * defaults, and a digest is taken over some of the same pairs. */
#include "core/config/table_config.h"

#include "core/base/file.h"

const struct table_config table_config_defaults = {
    .read = {.quote = '"', .header = true, .trim = true, .skip = -1, .max_bad_rows = 100},
    .output = {.format = OUTPUT_PARQUET, .codec = CODEC_SNAPPY, .target_bytes = 128 << 20},
    .validations = {.min_rows = -1, .max_rows = -1},
};

/* Moves values in one direction or the other, so that each layout is written down once. */
struct transfer {
    struct buffer *out; /* NULL when reading */
    struct wire *in;
    struct arena *arena;
};

static void transfer_number(struct transfer *io, void *place, size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");
    uint64_t number = io->out ? 0 : wire_get(io->in);
    if (io->out) {
        memcpy(&number, place, size);
        wire_put(io->out, number);
    } else {
        memcpy(place, &number, size);
    }
}

#define TRANSFER_NUMBER(io, value) transfer_number(io, &(value), sizeof(value))

static void transfer_string(struct transfer *io, void *place)
{
    const char **string = place;
    if (io->out) {
        wire_put_string(io->out, *string);
        return;
    }
    const char *text = wire_get_string(io->in);
    *string = text ? arena_copy(io->arena, text, strlen(text)) : NULL;
}

/* Returns the array, which is a new one when reading. */
static void *transfer_array(struct transfer *io, const void *items, size_t *count, size_t size,
                            void (*transfer_item)(struct transfer *io, void *place))
{
    if (io->out) {
        wire_put(io->out, *count);
    } else {
        *count = wire_get_count(io->in);
        items = arena_new(io->arena, *count, size);
    }
    for (size_t i = 0; i < *count; i++)
        transfer_item(io, (char *)items + i * size);
    return (void *)items;
}

/* Writing stores nothing: the config may be shared between threads, or read-only. */
#define TRANSFER_ARRAY(io, items, count, transfer_item)                                    \
    do {                                                                                   \
        void *moved = transfer_array(io, items, &(count), sizeof *(items), transfer_item); \
        if (!(io)->out)                                                                    \
            (items) = moved;                                                               \
    } while (0)

static void transfer_list(struct transfer *io, void *place)
{
    struct string_list *list = place;
    TRANSFER_ARRAY(io, list->items, list->count, transfer_string);
}

void string_list_put(struct buffer *out, struct string_list list)
{
    transfer_list(&(struct transfer){.out = out}, &list);
}

struct string_list string_list_get(struct wire *in, struct arena *arena)
{
    struct string_list list = {0};
    transfer_list(&(struct transfer){.in = in, .arena = arena}, &list);
    return list;
}

static void transfer_pair(struct transfer *io, void *place)
{
    struct string_pair *pair = place;
    transfer_string(io, &pair->key);
    transfer_string(io, &pair->value);
}

static void transfer_map(struct transfer *io, void *place)
{
    struct string_map *map = place;
    TRANSFER_ARRAY(io, map->items, map->count, transfer_pair);
}

static void transfer_schema(struct transfer *io, void *place)
{
    struct schema *schema = place;
    if (io->out)
        schema_put(io->out, *schema);
    else
        *schema = schema_get(io->in, io->arena);
}

static void transfer_fixed_column(struct transfer *io, void *place)
{
    struct fixed_column *column = place;
    transfer_string(io, &column->name);
    TRANSFER_NUMBER(io, column->start);
    TRANSFER_NUMBER(io, column->length);
    TRANSFER_NUMBER(io, column->typed);
    TRANSFER_NUMBER(io, column->trim);
    TRANSFER_NUMBER(io, column->implied_decimals);
    if (io->out)
        type_put(io->out, column->type);
    else
        column->type = type_get(io->in);
}

static void transfer_fixed_columns(struct transfer *io, void *place)
{
    struct fixed_spec *spec = place;
    TRANSFER_ARRAY(io, spec->columns, spec->column_count, transfer_fixed_column);
}

static void transfer_range(struct transfer *io, void *place)
{
    struct range_check *range = place;
    transfer_string(io, &range->column);
    transfer_string(io, &range->min);
    transfer_string(io, &range->max);
}

static void transfer_ranges(struct transfer *io, void *place)
{
    struct validations *rules = place;
    TRANSFER_ARRAY(io, rules->ranges, rules->range_count, transfer_range);
}

static void transfer_values_check(struct transfer *io, void *place)
{
    struct values_check *check = place;
    transfer_string(io, &check->column);
    transfer_list(io, &check->values);
}

static void transfer_values_checks(struct transfer *io, void *place)
{
    struct validations *rules = place;
    TRANSFER_ARRAY(io, rules->values, rules->values_count, transfer_values_check);
}

struct member_codec {
    size_t offset, size;
    void (*transfer)(struct transfer *io, void *place); /* NULL for a number */
    int aspect;
};

enum { NO_ASPECT = -1, EVERY_MEMBER = -2 };

#define MEMBER(name, transfer, aspect)                                                            \
    {                                                                                             \
        offsetof(struct table_config, name), sizeof(table_config_defaults.name), transfer, aspect \
    }
#define NUMBER(name, aspect) MEMBER(name, NULL, aspect)

/* A member's number is its position here, and manifests hold digests of it: add at the end. */
static const struct member_codec members[] = {
    MEMBER(name, transfer_string, NO_ASPECT),
    MEMBER(project_dir, transfer_string, NO_ASPECT),
    MEMBER(processed_dir, transfer_string, NO_ASPECT),
    MEMBER(curated_dir, transfer_string, NO_ASPECT),
    MEMBER(temp_dir, transfer_string, NO_ASPECT),
    NUMBER(curated_only, NO_ASPECT),
    MEMBER(root, transfer_string, NO_ASPECT),
    MEMBER(path, transfer_string, NO_ASPECT),
    MEMBER(members, transfer_list, ASPECT_ROWS),
    NUMBER(format, ASPECT_ROWS),
    NUMBER(read.delimiter, ASPECT_ROWS),
    NUMBER(read.quote, ASPECT_ROWS),
    NUMBER(read.header, ASPECT_ROWS),
    NUMBER(read.trim, ASPECT_ROWS),
    NUMBER(read.skip, ASPECT_ROWS),
    MEMBER(read.encoding, transfer_string, ASPECT_ROWS),
    MEMBER(read.null_values, transfer_list, ASPECT_ROWS),
    MEMBER(read.date_format, transfer_string, ASPECT_ROWS),
    NUMBER(read.decimal, ASPECT_ROWS),
    NUMBER(read.thousands, ASPECT_ROWS),
    NUMBER(read.quarantine, ASPECT_ROWS),
    NUMBER(read.max_bad_rows, NO_ASPECT),
    MEMBER(fixed, transfer_fixed_columns, ASPECT_ROWS),
    NUMBER(fixed.filter_position, ASPECT_ROWS),
    NUMBER(fixed.filter_length, ASPECT_ROWS),
    MEMBER(fixed.filter_value, transfer_string, ASPECT_ROWS),
    NUMBER(fixed.min_line_length, ASPECT_ROWS),
    MEMBER(naming_pattern, transfer_string, ASPECT_ROWS),
    NUMBER(hive_partitioning, ASPECT_ROWS),
    MEMBER(metadata, transfer_map, ASPECT_ROWS),
    MEMBER(rename, transfer_map, ASPECT_ROWS),
    MEMBER(declared, transfer_schema, ASPECT_ROWS),
    NUMBER(null_on_fail, ASPECT_ROWS),
    MEMBER(partition_by, transfer_list, ASPECT_LAYOUT),
    NUMBER(output.format, ASPECT_LAYOUT),
    NUMBER(output.codec, ASPECT_LAYOUT),
    NUMBER(output.target_bytes, ASPECT_LAYOUT),
    NUMBER(output.max_records_per_file, ASPECT_LAYOUT),
    NUMBER(output.salt_rows, ASPECT_LAYOUT),
    NUMBER(split_bytes, NO_ASPECT),
    NUMBER(append, NO_ASPECT),
    NUMBER(validations.min_rows, NO_ASPECT),
    NUMBER(validations.max_rows, NO_ASPECT),
    MEMBER(validations.expected_columns, transfer_list, NO_ASPECT),
    NUMBER(validations.only_expected_columns, NO_ASPECT),
    MEMBER(validations.not_null, transfer_list, ASPECT_CHECKS),
    MEMBER(validations.unique, transfer_list, ASPECT_CHECKS),
    MEMBER(validations, transfer_ranges, ASPECT_CHECKS),
    MEMBER(validations, transfer_values_checks, ASPECT_CHECKS),
    MEMBER(validations.patterns, transfer_map, ASPECT_CHECKS),
    MEMBER(preprocess, transfer_string, NO_ASPECT),
    MEMBER(transformation.script, transfer_string, NO_ASPECT),
    NUMBER(transformation.is_python, NO_ASPECT),
    NUMBER(transformation.per, NO_ASPECT),
    NUMBER(origin, ASPECT_ROWS),
    NUMBER(is_result, NO_ASPECT),
};

static void transfer_member(struct transfer *io, const struct member_codec *member,
                            const struct table_config *table)
{
    void *place = (char *)table + member->offset;
    if (member->transfer)
        member->transfer(io, place);
    else
        transfer_number(io, place, member->size);
}

static void put_members(struct buffer *out, const struct table_config *table, int aspect)
{
    struct buffer value = {0}, usual = {0};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (aspect != EVERY_MEMBER && aspect != members[i].aspect)
            continue;
        value.size = usual.size = 0;
        transfer_member(&(struct transfer){.out = &value}, &members[i], table);
        transfer_member(&(struct transfer){.out = &usual}, &members[i], &table_config_defaults);
        if (bytes_equal(buffer_bytes(&value), buffer_bytes(&usual)))
            continue;
        wire_put(out, i + 1);
        buffer_append(out, value.data, value.size);
    }
    wire_put(out, 0);
    buffer_release(&value);
    buffer_release(&usual);
}

void table_config_put(struct buffer *out, const struct table_config *table)
{
    put_members(out, table, EVERY_MEMBER);
}

struct table_config *table_config_get(struct wire *in, struct arena *arena)
{
    struct table_config *table = arena_new(arena, 1, sizeof *table);
    *table = table_config_defaults;
    for (uint64_t number; !in->broken && (number = wire_get(in)) != 0;) {
        if (number > COUNT_OF(members))
            in->broken = true;
        else
            transfer_member(&(struct transfer){.in = in, .arena = arena}, &members[number - 1],
                            table);
    }
    return table;
}

struct digest table_config_digest(const struct table_config *table, enum config_aspect aspect)
{
    struct buffer pairs = {0};
    put_members(&pairs, table, (int)aspect);
    /* The root decides which of an input's folders become columns. */
    if (aspect == ASPECT_ROWS && table->hive_partitioning &&
        strcmp(table->root, table->project_dir) != 0)
        wire_put_string(&pairs, path_within(table->root, table->project_dir));
    struct digest digest = digest_bytes(buffer_bytes(&pairs));
    buffer_release(&pairs);
    return digest;
}

struct table_config table_config_curated(const struct table_config *table)
{
    if (!table->transformation.script)
        return *table;
    struct table_config result = table_config_defaults;
    result.name = table->name;
    result.root = result.project_dir = table->project_dir;
    result.processed_dir = table->processed_dir;
    result.curated_dir = table->curated_dir;
    result.temp_dir = table->temp_dir;
    result.format = INPUT_PARQUET;
    result.partition_by = table->partition_by;
    result.output = table->output;
    result.curated_only = result.is_result = true;
    return result;
}
