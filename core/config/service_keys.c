/* Service levels: the built-in ones, and the site's key service_levels. */
#include <strings.h>

#include "core/config/draft.h"

static const struct service_level built_in[] = {
    {"LOW", 2, 8, NULL}, {"MEDIUM", 4, 4, NULL}, {"HIGH", 8, 2, NULL}};

static const struct service_level *level_find(const struct service_level *levels, size_t count,
                                              const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(levels[i].name, name) == 0)
            return &levels[i];
    return NULL;
}

const struct service_level *service_level_find(const struct settings *settings, const char *name,
                                               struct error *err)
{
    const struct service_level *level = level_find(settings->levels, settings->level_count, name);
    if (level || (level = level_find(built_in, COUNT_OF(built_in), name)))
        return level;
    struct buffer added = {0};
    for (size_t i = 0; i < settings->level_count; i++)
        if (!level_find(built_in, COUNT_OF(built_in), settings->levels[i].name))
            buffer_format(&added, ", %s", settings->levels[i].name);
    error_set(err, ERROR_USAGE, "there is no service level %s", quoted_text(bytes_of(name)).text);
    error_hint(err, "the levels are LOW, MEDIUM, HIGH%s", buffer_string(&added));
    buffer_release(&added);
    return NULL;
}

static void read_qos(const struct entry *entry)
{
    struct setting qos = {0};
    struct error err;
    const char *text = node_text(entry->loader, entry->value);
    if (text && setting_parse(&qos, SETTING_WORD, text, ORIGIN_SITE, &err) < 0)
        mistake_add_error(entry->loader, entry->value->place, entry->value->key, &err);
    *(const char **)entry->field = qos.text;
}

#define LEVEL(member) FIELD_OF(struct service_level, member)

static const struct key level_keys[] = {
    {"workers", read_integer, LEVEL(workers), .min = 1, .max = 1 << 16},
    {"jobs", read_integer, LEVEL(jobs), .min = 1, .max = 1000},
    {"qos", read_qos, LEVEL(qos)},
    {0},
};

static struct service_level level_read(struct loader *loader, const struct node *map)
{
    const struct service_level *known = level_find(built_in, COUNT_OF(built_in), map->key);
    const struct service_level before = known ? *known : (struct service_level){.name = map->key};
    struct service_level level = before;
    /* The name becomes a folder's. */
    const char *letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    if (!*map->key || map->key[strspn(map->key, letters)])
        node_refuse(loader, map, "a level's name is of letters, digits, _ and -");
    keys_read(loader, level_keys, map, &level, &before);
    if (!level.workers || !level.jobs)
        node_refuse(loader, map, "a new level needs both workers and jobs");
    return level;
}

void read_service_levels(const struct entry *entry)
{
    struct loader *loader = entry->loader;
    struct settings *settings = &loader->config->settings;
    if (loader->origin != ORIGIN_SITE)
        node_refuse(loader, entry->value, "only the site's config may set these");
    if (loader->origin != ORIGIN_SITE || !node_is_map(loader, entry->value))
        return;
    struct service_level *levels = arena_new(loader->arena, entry->value->count, sizeof *levels);
    for (size_t i = 0; i < entry->value->count; i++)
        levels[i] = level_read(loader, &entry->value->items[i]);
    settings->levels = levels;
    settings->level_count = entry->value->count;
}
