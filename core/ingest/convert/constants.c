#include "core/ingest/convert/constants.h"

#include "core/base/file.h"
#include "core/base/pattern.h"
#include "core/ingest/convert/hive.h"

struct constants {
    const struct table_config *table;
    struct pattern *pattern;
    struct constant *list;
    size_t count, capacity;
    struct arena texts;
};

struct constants *constants_create(const struct table_config *table, struct error *err)
{
    struct constants *constants = memory_new(1, sizeof *constants);
    constants->table = table;
    if (!table->naming_pattern)
        return constants;
    constants->pattern = pattern_create(table->naming_pattern, false, err);
    if (!constants->pattern) {
        constants_destroy(constants);
        return NULL;
    }
    return constants;
}

void constants_destroy(struct constants *constants)
{
    if (!constants)
        return;
    pattern_destroy(constants->pattern);
    free(constants->list);
    arena_release(&constants->texts);
    free(constants);
}

static void add(struct constants *constants, const char *name, const char *value)
{
    constants->list = memory_grow(constants->list, &constants->capacity, constants->count + 1,
                                  sizeof *constants->list);
    constants->list[constants->count++] = (struct constant){name, value};
}

/* Returns 1 if the name matches, else 0. */
static int add_groups(struct constants *constants, const char *name, struct error *err)
{
    int matched = pattern_match(constants->pattern, bytes_of(name), err);
    for (size_t i = 1; matched > 0 && i <= pattern_group_count(constants->pattern); i++) {
        struct bytes value = pattern_group(constants->pattern, i, bytes_of(name));
        if (pattern_group_name(constants->pattern, i))
            add(constants, pattern_group_name(constants->pattern, i),
                value.data ? arena_copy(&constants->texts, value.data, value.size) : NULL);
    }
    return matched;
}

/* Folders are tried only for a pattern that speaks of them, so that a year in a folder's name
 * never stands in for one that a file's name lacks. */
static int add_groups_of_path(struct constants *constants, const char *path, struct error *err)
{
    int matched = add_groups(constants, path_name(path), err);
    if (matched == 0 && strchr(constants->table->naming_pattern, '/'))
        return add_groups(constants, path, err);
    return matched;
}

static int add_named(struct constants *constants, const char *path, const char *member,
                     struct error *err)
{
    const struct table_config *table = constants->table;
    int matched = member ? add_groups_of_path(constants, member, err) : 0;
    if (matched == 0)
        matched = add_groups_of_path(constants, path_within(path, table->root), err);
    if (matched != 0)
        return matched;
    error_set(err, ERROR_DATA, "the name does not match naming_pattern '%s'",
              table->naming_pattern);
    return error_hint(err, "change the pattern, or narrow the table's path to leave the file out");
}

static int add_folders(struct constants *constants, const char *path, struct error *err)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        struct bytes folder = {path, (size_t)(slash - path)};
        struct constant found;
        int result = hive_folder_parse(folder, &constants->texts, &found.name, &found.value, err);
        TRY(result);
        if (result)
            add(constants, found.name, found.value);
    }
    return 0;
}

int constants_find(struct constants *constants, const char *path, const char *member,
                   const struct constant **list, size_t *count, struct error *err)
{
    const struct table_config *table = constants->table;
    constants->count = 0;
    arena_release(&constants->texts);
    if (constants->pattern)
        TRY(add_named(constants, path, member, err));
    if (table->hive_partitioning) {
        TRY(add_folders(constants, path_within(path, table->project_dir), err));
        TRY(add_folders(constants, member ? member : "", err));
    }
    for (size_t i = 0; i < table->metadata.count; i++)
        add(constants, table->metadata.items[i].key, table->metadata.items[i].value);
    *list = constants->list;
    *count = constants->count;
    return 0;
}
