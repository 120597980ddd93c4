#include "core/ingest/store/curated_link.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/config/paths.h"

static bool has_link(const struct table_config *table)
{
    return !table->curated_only && !table->transformation.script;
}

static const char *link_path(struct store *store)
{
    return arena_format(&store->arena, "%s/%s", store->table->curated_dir, store->table->name);
}

static bool leads_to(struct store *store, const char *link, const char *folder)
{
    return strcmp(path_real(&store->arena, link), path_real(&store->arena, folder)) == 0;
}

/* A link is fairway's if it leads to the table, to where the table was, or nowhere. */
static bool is_own_link(struct store *store, const char *link)
{
    const char *former = store->manifest.folder;
    return leads_to(store, link, store->folder) || access(link, F_OK) < 0 ||
           (former && leads_to(store, link, store_resolve(store, former, &store->arena)));
}

int curated_link_check(struct store *store, struct error *err)
{
    const char *link = link_path(store);
    struct stat info;
    if (!has_link(store->table) || lstat(link, &info) < 0 ||
        (S_ISLNK(info.st_mode) && is_own_link(store, link)))
        return 0;
    error_set(err, ERROR_FAILED, "%s is in the way of the link to %s", store_shorten(store, link),
              store->shown_folder);
    return error_hint(err, "fairway never replaces what it did not write: move it away");
}

int curated_link_make(struct store *store, struct error *err)
{
    const struct table_config *table = store->table;
    const char *link = link_path(store);
    if (!has_link(table) || leads_to(store, link, store->folder))
        return 0;
    TRY(curated_link_check(store, err));
    TRY(folder_create(table->curated_dir, err));
    const char *target =
        path_relative(&store->arena, path_real(&store->arena, table->curated_dir), store->folder);
    if ((unlink(link) < 0 && errno != ENOENT) || symlink(target, link) < 0)
        return error_system(err, "cannot create the link %s", link);
    return 0;
}
