/* The keys under slurm:, and engine. */
#include "core/config/draft.h"

/* No size is given, since a null leaves a setting as an earlier file made it. */
#define SETTINGS(member) .offset = offsetof(struct settings, member)
#define SETTING(member, kind) read_setting, SETTINGS(member), .variant = (kind)

static void *settings_field(const struct entry *entry)
{
    return (char *)&entry->loader->config->settings + entry->key->offset;
}

static void take_setting(const struct entry *entry, struct setting *setting, enum setting_kind kind)
{
    const struct node *value = entry->value;
    struct error err;
    if (value->kind != NODE_NULL && node_text(entry->loader, value) &&
        setting_parse(setting, kind, value->text, entry->loader->origin, &err) < 0)
        mistake_add_error(entry->loader, value->place, value->key, &err);
}

static void read_setting(const struct entry *entry)
{
    take_setting(entry, settings_field(entry), (enum setting_kind)entry->key->variant);
}

static void read_memory(const struct entry *entry)
{
    struct error err;
    take_setting(entry, settings_field(entry), SETTING_MEMORY);
    if (settings_choose_memory(&entry->loader->config->settings, &err) < 0)
        node_refuse(entry->loader, entry->value, "%s", err.message);
}

void read_engine(const struct entry *entry)
{
    take_setting(entry, &entry->loader->config->settings.engine, SETTING_ENGINE);
}

static void read_lines(const struct entry *entry)
{
    struct entry lines = *entry;
    lines.field = settings_field(entry);
    read_more(&lines);
}

static struct string_list split_words(struct arena *arena, const char *text)
{
    struct string_list words = {arena_new(arena, strlen(text) / 2 + 1, sizeof *words.items), 0};
    while (*(text += strspn(text, " \t\n"))) {
        size_t size = strcspn(text, " \t\n");
        words.items[words.count++] = arena_copy(arena, text, size);
        text += size;
    }
    return words;
}

static void read_launcher(const struct entry *entry)
{
    struct string_list *words = settings_field(entry);
    if (entry->value->kind == NODE_SCALAR)
        *words = split_words(entry->loader->arena, entry->value->text);
    else if (entry->value->kind != NODE_NULL)
        *words = node_list(entry->loader, entry->value);
}

static void read_settings(struct loader *loader, const struct key *keys, const struct node *map)
{
    keys_read(loader, keys, map, &loader->config->settings, NULL);
}

static const struct key dynamic_allocation_keys[] = {
    {"enabled", SETTING(dynamic_allocation, SETTING_SWITCH)},
    {"min_executors", SETTING(min_executors, SETTING_POSITIVE)},
    {"max_executors", SETTING(max_executors, SETTING_POSITIVE)},
    {"initial_executors", SETTING(initial_executors, SETTING_POSITIVE)},
    {0},
};

static void read_dynamic_allocation(const struct entry *entry)
{
    struct settings *settings = &entry->loader->config->settings;
    if (entry->value->kind == NODE_SCALAR) {
        take_setting(entry, &settings->dynamic_allocation, SETTING_SWITCH);
        return;
    }
    read_settings(entry->loader, dynamic_allocation_keys, entry->value);
    struct setting min = settings->min_executors, max = settings->max_executors;
    if (min.origin == max.origin && min.number > max.number)
        node_refuse(entry->loader, entry->value, "min_executors is above max_executors");
}

static const struct key assume_keys[] = {
    {"filesystem_mb_per_s", SETTING(filesystem_mb_per_s, SETTING_POSITIVE)},
    {"node_mb_per_s", SETTING(node_mb_per_s, SETTING_POSITIVE)},
    {"metadata_microseconds", SETTING(metadata_microseconds, SETTING_COUNT)},
    {"cpu_percent", SETTING(cpu_percent, SETTING_POSITIVE)},
    {"start_seconds", SETTING(start_seconds, SETTING_COUNT)},
    {0},
};

static void read_assume(const struct entry *entry)
{
    read_settings(entry->loader, assume_keys, entry->value);
}

const struct key slurm_keys[] = {
    {"nodes", SETTING(nodes, SETTING_POSITIVE)},
    {"cpus_per_node", SETTING(cpus_per_node, SETTING_POSITIVE)},
    {"mem_per_node", read_memory, SETTINGS(mem_per_node)},
    {"mem_per_cpu", read_memory, SETTINGS(mem_per_cpu)},
    {"time", SETTING(time, SETTING_TIME)},
    {"account", SETTING(account, SETTING_WORD)},
    {"partition", SETTING(partition, SETTING_WORD)},
    {"qos", SETTING(qos, SETTING_WORD)},
    {"max_requeues", SETTING(max_requeues, SETTING_COUNT)},
    {"login_node_workers", SETTING(login_node_workers, SETTING_POSITIVE)},
    {"dynamic_allocation", read_dynamic_allocation, .keys = dynamic_allocation_keys},
    {"assume", read_assume, .keys = assume_keys},
    {"setup", read_lines, SETTINGS(setup)},
    {"sbatch_args", read_lines, SETTINGS(sbatch_args)},
    {"launcher", read_launcher, SETTINGS(launcher)},
    {.keys = idle_keys},
};

void read_slurm(const struct entry *entry)
{
    read_settings(entry->loader, slurm_keys, entry->value);
}

static const struct key limit_keys[] = {
    {"nodes", SETTING(limits.nodes, SETTING_POSITIVE)},
    {"cpus_per_node", SETTING(limits.cpus_per_node, SETTING_POSITIVE)},
    {"mem_per_node", SETTING(limits.mem_per_node, SETTING_MEMORY)},
    {"time", SETTING(limits.time, SETTING_TIME)},
    {"login_node_workers", SETTING(limits.login_node_workers, SETTING_POSITIVE)},
    {0},
};

static void read_limits(const struct entry *entry)
{
    if (entry->loader->origin == ORIGIN_SITE)
        read_settings(entry->loader, limit_keys, entry->value);
    else
        node_refuse(entry->loader, entry->value, "only the site's config may set these");
}

static const struct key settings_file_keys[] = {
    {"limits", read_limits, .keys = limit_keys},
    {"engine", .read = read_engine},
    {"slurm", read_slurm, .keys = slurm_keys},
    {"service_levels", .read = read_service_levels},
    {.keys = slurm_keys},
};

void settings_file_read(struct loader *loader, const char *path)
{
    const struct node *root = document_load(loader, path, NULL);
    if (root)
        read_settings(loader, settings_file_keys, root);
}
