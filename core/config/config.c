#include "core/config/config.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/installation.h"
#include "core/base/suggest.h"
#include "core/config/draft.h"
#include "core/config/paths.h"

#define SITE_CONFIG "etc/fairway/site.yaml"

enum { MAX_TABLES = 1000 };

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static int is_config_name(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return fnmatch("*.y?(a)ml", name, FNM_EXTMATCH | FNM_PERIOD) == 0 &&
           fnmatch("@(spark|*_schema).y?(a)ml", name, FNM_EXTMATCH) != 0;
}

/* Leaves *path NULL if there is no config. */
static int config_discover(struct arena *arena, const char **path, struct error *err)
{
    static const char *const usual[] = {"fairway.yaml", "config/fairway.yaml"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (is_file(usual[i])) {
            *path = usual[i];
            return 0;
        }
    }
    struct dirent **entries = NULL;
    struct buffer names = {0};
    int count = scandir("config", &entries, is_config_name, alphasort);
    for (int i = 0; i < count; i++) {
        *path = arena_format(arena, "config/%s", entries[i]->d_name);
        buffer_format(&names, "%s%s", i ? ", " : "", *path);
        free(entries[i]);
    }
    if (count > 1) {
        error_set(err, ERROR_USAGE, "more than one file could be the config: %s",
                  buffer_string(&names));
        error_hint(err, "choose one with --config FILE");
    }
    free(entries);
    buffer_release(&names);
    return count > 1 ? -1 : 0;
}

static void config_place(struct config *config, const char *here, const char *path)
{
    config->path = path_absolute(&config->arena, here, path);
    char *folder = path_parent(config->path);
    char *above = path_parent(folder);
    config->project_dir =
        path_real(&config->arena, strcmp(path_name(folder), "config") == 0 ? above : folder);
    free(above);
    free(folder);
}

static int config_locate(struct config *config, const char *path, enum config_need need,
                         struct error *err)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return error_system(err, "cannot find the current folder");
    config->project_dir = arena_format(&config->arena, "%s", here);
    if (path && !is_file(path))
        return error_set(err, ERROR_USAGE, "there is no config file %s", path);
    if (!path && config_discover(&config->arena, &path, err) < 0)
        return need == NEED_FOLDER ? 0 : -1; /* the candidates share a project folder */
    if (path) {
        config_place(config, here, path);
    } else if (need == NEED_TABLES) {
        error_set(err, ERROR_USAGE, "no config in %s: looked for fairway.yaml and config/*.yaml",
                  here);
        return error_hint(err,
                          "name one with --config FILE, or start a project with `fairway init`");
    }
    return 0;
}

static const char *site_find(struct arena *arena)
{
    const char *named = getenv("FAIRWAY_SITE_CONFIG");
    if (named && *named)
        return arena_format(arena, "%s", named);
    char *installed = install_path(SITE_CONFIG);
    /* What is installed in /usr keeps its config in /etc. */
    const char *path = strcmp(installed, "/usr/" SITE_CONFIG) == 0
                           ? "/" SITE_CONFIG
                           : arena_format(arena, "%s", installed);
    free(installed);
    return is_file(path) ? path : NULL;
}

static void site_read(struct loader *loader)
{
    loader->origin = ORIGIN_SITE;
    if ((loader->config->site_path = site_find(loader->arena)))
        settings_file_read(loader, loader->config->site_path);
}

static void read_dataset_name(const struct entry *entry)
{
    if (entry->value->kind != NODE_NULL)
        entry->loader->config->dataset_name = node_text(entry->loader, entry->value);
}

static const struct key top_keys[] = {
    {"dataset_name", .read = read_dataset_name},
    {"engine", .read = read_engine},
    {"slurm", read_slurm, .keys = slurm_keys},
    /* Tables inherit from keys that may stand below them. */
    {"tables", read_later, .alias = "sources"},
    {.keys = inherited_keys},
};

static void tables_read(struct loader *loader, const struct node *root,
                        const struct draft *inherited)
{
    struct config *config = loader->config;
    const struct node *list = node_find(root, "tables");
    if (!list && !(list = node_find(root, "sources"))) {
        mistake_add(loader, root->place, "the key \"tables\" is missing");
        return;
    }
    if (list->kind != NODE_LIST || list->count == 0 || list->count > MAX_TABLES) {
        node_refuse(loader, list, "expected a list of 1 to %d tables, each as \"- name: ...\"",
                    MAX_TABLES);
        return;
    }
    struct interner names = {0};
    config->tables = arena_new(loader->arena, list->count, sizeof *config->tables);
    for (size_t i = 0; i < list->count; i++) {
        struct table_config *table = &config->tables[config->table_count++];
        *table = table_read(loader, &list->items[i], inherited);
        if (table->name)
            name_claim(loader, &names, table->name, node_find(&list->items[i], "name")->place);
    }
    interner_release(&names);
    tables_check_overlap(loader, list);
}

static void project_read(struct loader *loader, enum config_need need)
{
    struct config *config = loader->config;
    const char *spark = path_absolute(loader->arena, config->project_dir, "config/spark.yaml");
    loader->origin = ORIGIN_CONFIG;
    if (is_file(spark))
        settings_file_read(loader, spark);

    struct draft top = draft_defaults();
    const struct node *root = config->path ? document_load(loader, config->path, NULL) : NULL;
    if (root && node_is_map(loader, root)) {
        draft_read(loader, top_keys, root, &top);
        if (need == NEED_TABLES)
            tables_read(loader, root, &top);
    }
    draft_settle_folders(loader, &top);
    config->temp_dir = top.table.temp_dir;
}

static int config_read(struct config *config, enum config_need need, struct error *err)
{
    struct loader loader = {.config = config, .arena = &config->arena};
    config->dataset_name = path_name(config->project_dir);
    site_read(&loader);
    project_read(&loader, need);

    struct string_list *idle = &config->idle_keys;
    idle->items = arena_new(&config->arena, loader.idle_keys.count, sizeof *idle->items);
    for (; idle->count < loader.idle_keys.count; idle->count++)
        idle->items[idle->count] =
            key_find(idle_keys, loader.idle_keys.items[idle->count].data)->name;
    int status = loader_verdict(&loader, err);
    loader_release(&loader);
    return status;
}

struct config *config_load(const char *path, enum config_need need, struct error *err)
{
    struct config *config = memory_new(1, sizeof *config);
    if (config_locate(config, path, need, err) == 0 &&
        (need == NEED_FOLDER || config_read(config, need, err) == 0))
        return config;
    config_destroy(config);
    return NULL;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    arena_release(&config->arena);
    free(config);
}

const struct table_config *config_find_table(const struct config *config, const char *name,
                                             struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < config->table_count; i++) {
        if (strcmp(config->tables[i].name, name) == 0)
            return &config->tables[i];
        suggestion_offer(&suggestion, config->tables[i].name);
    }
    error_set(err, ERROR_USAGE, "the config has no table named %s",
              quoted_text(bytes_of(name)).text);
    if (suggestion.nearest)
        error_hint(err, "the nearest is \"%s\"", suggestion.nearest);
    return NULL;
}
