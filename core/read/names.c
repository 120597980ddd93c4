#include "core/read/names.h"

#include "core/base/file.h"
#include "core/base/interner.h"
#include "core/read/record.h"

#define UNNAMED_FORMAT "column_%zu"

void names_add(struct names *names, struct bytes name)
{
    name = blanks_trim(name);
    names->items =
        memory_grow(names->items, &names->capacity, names->count + 1, sizeof *names->items);
    names->items[names->count++] = arena_copy(&names->arena, name.data, name.size);
}

/* `folders` has a slash before each. */
static bool comes_from_elsewhere(const struct table_config *table, const char *folders,
                                 const char *name)
{
    for (size_t i = 0; i < table->metadata.count; i++)
        if (name_matches(table->metadata.items[i].key, name))
            return true;
    char *group = string_format("<%s>", name), *key = string_format("/%s=", name);
    bool found = (table->naming_pattern && strcasestr(table->naming_pattern, group)) ||
                 strcasestr(folders, key);
    free(group);
    free(key);
    return found;
}

static void put_folders(struct buffer *out, const char *path)
{
    buffer_format(out, "/%.*s", (int)(path_name(path) - path), path);
}

void names_set_declared(struct names *names, const struct table_config *table, const char *path,
                        const char *member)
{
    struct buffer folders = {0};
    if (table->hive_partitioning) {
        put_folders(&folders, path_within(path, table->project_dir));
        put_folders(&folders, member ? member : "");
    }
    names_release(names);
    for (size_t i = 0; i < table->declared.count; i++)
        if (!comes_from_elsewhere(table, buffer_string(&folders), table->declared.fields[i].name))
            names_add(names, bytes_of(table->declared.fields[i].name));
    buffer_release(&folders);
}

bool names_config_has_unnamed(const struct table_config *table, size_t position)
{
    char *name = string_format(UNNAMED_FORMAT, position);
    bool found = schema_find(table->declared, name) >= 0;
    for (size_t i = 0; i < table->rename.count; i++)
        found |= name_matches(table->rename.items[i].key, name);
    free(name);
    return found;
}

struct claims {
    struct interner taken;
    struct buffer folded;
    uint32_t last; /* the number of the name last asked for */
};

/* Returns whether the name was free. */
static bool claim(struct claims *claims, const char *name)
{
    uint32_t before = claims->taken.count;
    claims->folded.size = 0;
    name_fold(bytes_of(name), &claims->folded);
    claims->last = interner_add(&claims->taken, buffer_bytes(&claims->folded));
    return claims->folded.size > 0 && claims->last == before;
}

void names_make_distinct(struct names *names)
{
    struct claims claims = {0};
    bool *kept = memory_new(names->count, sizeof *kept);
    size_t *repeats = memory_new(2 * names->count + 1, sizeof *repeats); /* by claimed name */
    for (size_t i = 0; i < names->count; i++)
        kept[i] = claim(&claims, names->items[i]);
    for (size_t i = 0; i < names->count; i++) {
        if (kept[i])
            continue;
        const char *stem = names->items[i];
        if (!stem[0])
            stem = arena_format(&names->arena, UNNAMED_FORMAT, i + 1);
        names->items[i] = stem;
        if (claim(&claims, stem))
            continue;
        size_t *count = &repeats[claims.last];
        do
            names->items[i] = arena_format(&names->arena, "%s_%zu", stem, ++*count + 1);
        while (!claim(&claims, names->items[i]));
    }
    free(repeats);
    free(kept);
    buffer_release(&claims.folded);
    interner_release(&claims.taken);
}

void names_release(struct names *names)
{
    free(names->items);
    arena_release(&names->arena);
    *names = (struct names){0};
}
