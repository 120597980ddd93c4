/* A run replaces a table's folders whole, so nothing else may live in them. Paths are compared with
 * their links followed. */
#include "core/base/file.h"
#include "core/config/draft.h"
#include "core/config/paths.h"

enum { PROCESSED, CURATED, TEMP, FOLDER_COUNT };

struct footprint {
    struct place place;
    const char *folders[FOLDER_COUNT];
    const char *input_base; /* the input path up to its first step with a wildcard */
};

static bool is_within(const char *path, const char *folder)
{
    return strcmp(path, folder) == 0 || strcmp(folder, "/") == 0 ||
           path_within(path, folder) != path;
}

static struct footprint footprint_of(struct arena *arena, const struct table_config *table,
                                     struct place place)
{
    struct footprint print = {.place = place};
    const char *layers[FOLDER_COUNT] = {table->processed_dir, table->curated_dir, table->temp_dir};
    /* The last step is not followed: the curated table may be a link to the processed one. */
    for (int i = 0; i < FOLDER_COUNT; i++)
        print.folders[i] = path_absolute(arena, path_real(arena, layers[i]), table->name);

    size_t plain = strcspn(table->path, "*?[");
    while (table->path[plain] && plain > 0 && table->path[plain - 1] != '/')
        plain--;
    print.input_base =
        path_real(arena, path_absolute(arena, table->root, arena_copy(arena, table->path, plain)));
    return print;
}

static const char *shown(const struct loader *loader, const char *path)
{
    return path_within(path, loader->config->project_dir);
}

static void check_own_folder(struct loader *loader, const struct footprint *print,
                             const char *folder)
{
    static const char *const reserved[] = {"config", "logs", "manifest"};
    const char *project = loader->config->project_dir;
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        const char *own = path_absolute(loader->arena, project, reserved[i]);
        if (is_within(own, folder) || is_within(folder, own)) {
            mistake_add(loader, print->place,
                        "the table's folder %s overlaps the project's %s folder",
                        shown(loader, folder), reserved[i]);
            return;
        }
    }
}

static void check_pair(struct loader *loader, const struct footprint *a, const struct footprint *b)
{
    for (int i = 0; i < FOLDER_COUNT; i++) {
        /* One table may read another's output. */
        if ((a == b || i == TEMP) && is_within(a->input_base, b->folders[i]))
            mistake_add(
                loader, a->place,
                "the table's inputs are in %s, which a run replaces; move them, or change storage",
                shown(loader, b->folders[i]));
        for (int j = 0; j < FOLDER_COUNT; j++) {
            if ((a == b && i == j) || !is_within(a->folders[i], b->folders[j]))
                continue;
            mistake_add(loader, a->place,
                        "the folder %s has two uses; keep processed, curated and temp apart",
                        shown(loader, b->folders[j]));
            return;
        }
    }
}

void tables_check_overlap(struct loader *loader, const struct node *list)
{
    const struct config *config = loader->config;
    struct footprint *prints = arena_new(loader->arena, config->table_count, sizeof *prints);
    struct interner names = {0};
    size_t count = 0;
    /* Tables that lack a name of their own or a path are already reported. */
    for (size_t i = 0; i < config->table_count; i++) {
        const struct table_config *table = &config->tables[i];
        if (table->name && *table->name && table->path &&
            interner_add(&names, bytes_of(table->name)) == count)
            prints[count++] = footprint_of(loader->arena, table, list->items[i].place);
    }
    interner_release(&names);
    for (size_t i = 0; i < count; i++) {
        for (int folder = 0; folder < FOLDER_COUNT; folder++)
            check_own_folder(loader, &prints[i], prints[i].folders[folder]);
        for (size_t j = 0; j < count; j++)
            check_pair(loader, &prints[i], &prints[j]);
    }
}
