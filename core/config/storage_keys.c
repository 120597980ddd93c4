/* The keys that may stand at the top level or in a table. */
#include "core/config/draft.h"
#include "core/config/paths.h"

struct draft draft_defaults(void)
{
    return (struct draft){.table = table_config_defaults, .target_rows = 500000};
}

void draft_read(struct loader *loader, const struct key *keys, const struct node *map,
                struct draft *draft)
{
    struct draft defaults = draft_defaults();
    keys_read(loader, keys, map, draft, &defaults);
}

void read_section(const struct entry *entry)
{
    draft_read(entry->loader, entry->key->keys, entry->value, entry->target);
}

static void read_idle(const struct entry *entry)
{
    interner_add(&entry->loader->idle_keys, bytes_of(entry->value->key));
}

static bool is_switched(const struct node *value, bool on)
{
    struct setting setting = {0};
    struct error err;
    return value &&
           setting_parse(&setting, SETTING_SWITCH, value->text, ORIGIN_CONFIG, &err) == 0 &&
           setting.number == on;
}

static bool refuse_if_on(struct loader *loader, const struct node *value)
{
    bool on = is_switched(value, true);
    if (on)
        mistake_add(
            loader, value->place,
            "%s: true is not supported, since fairway does no geocoding or other enrichment",
            value->key);
    return on;
}

static void read_enrichment(const struct entry *entry)
{
    const struct node *value = entry->value;
    bool on = refuse_if_on(entry->loader, value);
    if (value->kind == NODE_MAP && !is_switched(node_find(value, "enabled"), false))
        for (size_t i = 0; i < value->count; i++)
            on |= refuse_if_on(entry->loader, &value->items[i]);
    if (!on)
        read_idle(entry);
}

const struct key idle_keys[] = {
    {"raw", .read = read_idle},
    {"raw_dir", .read = read_idle},
    {"spark_conf", .read = read_idle},
    {"container", .read = read_idle},
    {"enrichment", .read = read_enrichment},
    {"geocode", .read = read_enrichment},
    {0},
};

static const struct choice output_formats[] = {
    {"parquet", .number = OUTPUT_PARQUET},
    {"hdf5", .number = OUTPUT_HDF5},
    {"delta", .refusal = "use parquet or hdf5"},
    {0},
};

static const struct key storage_keys[] = {
    {"root", read_path, DRAFT(storage_root)},
    {"processed", read_path, TABLE(processed_dir), .alias = "intermediate_dir"},
    {"curated", read_path, TABLE(curated_dir), .alias = "final_dir"},
    {"temp", read_path, TABLE(temp_dir), .alias = "scratch_dir"},
    {"format", read_choice, TABLE(output.format), .choices = output_formats},
    {.keys = idle_keys},
};

static const struct choice codecs[] = {
    {"snappy", .number = CODEC_SNAPPY}, {"zstd", .number = CODEC_ZSTD},
    {"gzip", .number = CODEC_GZIP},     {"lz4", .number = CODEC_LZ4},
    {"none", .number = CODEC_NONE},     {0},
};

static void read_compression(const struct entry *entry)
{
    struct draft *draft = entry->target;
    const struct key codec = {TABLE(output.codec), .choices = codecs};
    read_choice(
        &(struct entry){entry->loader, &codec, entry->value, draft, &draft->table.output.codec});
    draft->compression = entry->value;
}

static const struct key performance_keys[] = {
    {"target_file_size_mb", read_mebibytes, TABLE(output.target_bytes), .min = 1e-6,
     .max = 1 << 20},
    {"compression", read_compression, DRAFT(compression)},
    {"max_records_per_file", read_integer, TABLE(output.max_records_per_file), .min = 1,
     .max = MAX_COUNT},
    {"split_size_mb", read_mebibytes, TABLE(split_bytes), .min = 1e-6, .max = 1 << 20},
    {"salting", read_boolean, DRAFT(salting)},
    {"target_rows", read_integer, DRAFT(target_rows), .min = 1, .max = MAX_COUNT},
    {.keys = idle_keys},
};

enum { MAX_PARTITION_LEVELS = 32 };

static void read_partition_by(const struct entry *entry)
{
    struct string_list *columns = entry->field;
    struct interner seen = {0};
    read_list(entry);
    if (columns->count > MAX_PARTITION_LEVELS) {
        node_refuse(entry->loader, entry->value, "at most %d columns are allowed",
                    MAX_PARTITION_LEVELS);
        columns->count = 0;
    }
    for (size_t i = 0; i < columns->count; i++)
        name_claim(entry->loader, &seen, columns->items[i], entry->value->place);
    interner_release(&seen);
}

const struct key inherited_keys[] = {
    {"storage", read_section, .keys = storage_keys},
    {"performance", read_section, .keys = performance_keys},
    {"validations", read_validations, TABLE(validations), .keys = validation_keys},
    {"partition_by", read_partition_by, TABLE(partition_by)},
    {.keys = idle_keys},
};

void draft_settle_folders(struct loader *loader, struct draft *draft)
{
    struct table_config *table = &draft->table;
    const char *root = draft->storage_root;
    table->project_dir = loader->config->project_dir;
    if (!root)
        root = path_absolute(loader->arena, table->project_dir, "data");
    if (!table->processed_dir)
        table->processed_dir = path_absolute(loader->arena, root, "processed");
    if (!table->curated_dir)
        table->curated_dir = path_absolute(loader->arena, root, "curated");
    if (!table->temp_dir)
        table->temp_dir = path_absolute(loader->arena, root, "temp");
    if (!table->root)
        table->root = table->project_dir;
}

void draft_settle_output(struct loader *loader, struct draft *draft)
{
    struct output_options *output = &draft->table.output;
    bool hdf5 = output->format == OUTPUT_HDF5;
    output->salt_rows = draft->salting ? draft->target_rows : 0;
    if (!draft->compression)
        output->codec = hdf5 ? CODEC_GZIP : CODEC_SNAPPY;
    else if (hdf5 && output->codec != CODEC_GZIP && output->codec != CODEC_NONE)
        node_expected(loader, draft->compression, "gzip or none with format: hdf5");
}
