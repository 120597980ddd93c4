#include "core/read/names.h"

#include "core/base/interner.h"
#include "core/read/record.h"

void names_add(struct names *names, struct bytes name)
{
    name = blanks_trim(name);
    names->items =
        memory_grow(names->items, &names->capacity, names->count + 1, sizeof *names->items);
    names->items[names->count++] = arena_copy(&names->arena, name.data, name.size);
}

static bool comes_from_elsewhere(const struct table_config *table, const char *name)
{
    for (size_t i = 0; i < table->metadata.count; i++)
        if (name_matches(table->metadata.items[i].key, name))
            return true;
    char *group = string_format("<%s>", name);
    bool found = table->naming_pattern && strcasestr(table->naming_pattern, group);
    free(group);
    return found;
}

void names_add_declared(struct names *names, const struct table_config *table)
{
    for (size_t i = 0; i < table->declared.count; i++)
        if (!comes_from_elsewhere(table, table->declared.fields[i].name))
            names_add(names, bytes_of(table->declared.fields[i].name));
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
            stem = arena_format(&names->arena, "column_%zu", i + 1);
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
