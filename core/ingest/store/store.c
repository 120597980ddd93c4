#include "core/ingest/store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/config/paths.h"
#include "core/ingest/store/publish.h"

const char *store_shorten(const struct store *store, const char *path)
{
    return path_within(path, store->table->project_dir);
}

const char *store_resolve(const struct store *store, const char *path, struct arena *arena)
{
    if (*path == '/')
        return path;
    return arena_format(arena, "%s%s%s", store->table->project_dir, *path ? "/" : "", path);
}

static const char *join(struct store *store, const char *folder, const char *name)
{
    return arena_format(&store->arena, "%s/%s", folder, name);
}

static const char *layer_folder(struct store *store, bool curated)
{
    const struct table_config *table = store->table;
    return join(store, curated ? table->curated_dir : table->processed_dir, table->name);
}

static bool is_real_folder(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static void set_folder(struct store *store)
{
    const char *configured = layer_folder(store, store->table->curated_only);
    store->shown_folder = store_shorten(store, configured);
    store->folder = path_real(&store->arena, configured);
    const char *name = path_name(store->folder);
    store->workspace = arena_format(&store->arena, "%.*s.%s.fairway", (int)(name - store->folder),
                                    store->folder, name);
    store->new_dir = join(store, store->workspace, "new");
    store->aside_dir = join(store, store->workspace, "aside");
    store->trash_dir = join(store, store->workspace, "trash");
}

static void set_home(struct store *store, const char *home)
{
    struct stat info;
    store->home = home;
    store->home_inode = stat(home, &info) == 0 ? info.st_ino : 0;
    store->manifest_path = join(store, home, "current");
    store->next_manifest_path = join(store, home, "current.next");
    store->rejects_path = join(store, home, "rejects.jsonl");
    store->next_rejects_path = join(store, home, "rejects.next");
    store->keys_dir = join(store, home, "keys");
}

static void store_init(struct store *store, const struct table_config *table)
{
    *store = (struct store){.table = table};
    set_folder(store);
    set_home(store, arena_format(&store->arena, "%s/manifest/%s%s", table->project_dir, table->name,
                                 table->is_result ? "/curated" : ""));
}

static int load(struct store *store, struct error *err)
{
    manifest_release(&store->manifest);
    if (manifest_load(&store->manifest, store->manifest_path, err) == 0)
        return 0;
    if (err->kind != ERROR_DAMAGED)
        return -1;
    err->kind = ERROR_FAILED;
    return error_hint(err, "restore it, or move both it and %s away to build the table afresh",
                      store->shown_folder);
}

/* The folder that the manifest describes, if it still stands and the config now names another. */
static const char *former_folder(struct store *store)
{
    if (!store->manifest.generation)
        return NULL;
    const char *former =
        path_real(&store->arena, store_resolve(store, store->manifest.folder, &store->arena));
    return strcmp(former, store->folder) != 0 && is_real_folder(former) ? former : NULL;
}

static bool is_in_other_layer(struct store *store, const char *folder)
{
    const char *other = layer_folder(store, !store->table->curated_only);
    return strcmp(folder, path_real(&store->arena, other)) == 0;
}

/* A table that is written to a second place while the first still stands, as by two configs with
 * different storage, has a manifest for each. */
static int locate(struct store *store, struct error *err)
{
    const char *second_home = arena_format(&store->arena, "%s/at-%016" PRIx64, store->home,
                                           hash_bytes(bytes_of(store->shown_folder)));
    if (!is_real_folder(second_home)) {
        TRY(load(store, err));
        const char *former = former_folder(store);
        if (!former || is_in_other_layer(store, former))
            return 0;
    }
    set_home(store, second_home);
    return load(store, err);
}

/* With output_layer: curated, the table takes the place of the link that led to it. */
static int remove_curated_link(struct store *store, struct error *err)
{
    const char *link = layer_folder(store, true);
    struct stat info;
    if (!store->table->curated_only || lstat(link, &info) < 0 || !S_ISLNK(info.st_mode) ||
        !is_in_other_layer(store, store->folder))
        return 0;
    if (unlink(link) < 0)
        return error_system(err, "cannot remove the link %s", link);
    set_folder(store);
    return 0;
}

static int follow_output_layer(struct store *store, struct error *err)
{
    const char *former = former_folder(store);
    if (!former || !is_in_other_layer(store, former))
        return 0;
    if (rename(former, store->folder) < 0) {
        error_system(err, "output_layer has changed, but %s cannot be renamed to %s",
                     store->manifest.folder, store->shown_folder);
        return error_hint(err, "move it there yourself, or remove it");
    }
    message_print("%s: moved to %s, since output_layer has changed", store->table->name,
                  store->shown_folder);
    return 0;
}

int store_open(struct store *store, const struct table_config *table, const char *run,
               struct error *err)
{
    store_init(store, table);
    const char *what = arena_format(&store->arena, "table %s", table->name);
    store->home_lock = lock_take(join(store, store->home, "lock"), what, run, err);
    if (!store->home_lock)
        return -1;
    TRY(remove_curated_link(store, err));
    store->workspace_lock = lock_take(join(store, store->workspace, "lock"), what, run, err);
    if (!store->workspace_lock)
        return -1;
    TRY(locate(store, err));
    TRY(follow_output_layer(store, err));
    TRY(folder_create(store->home, err));
    set_home(store, store->home);
    return publish_recover(store, err);
}

int store_inspect(struct store *store, const struct table_config *table, struct error *err)
{
    store_init(store, table);
    TRY(locate(store, err));
    if (access(store->next_manifest_path, F_OK) < 0)
        return 0;
    /* Failure means that a living run is publishing, or that the project is not ours to write. */
    struct store writer;
    if (store_open(&writer, table, NULL, err) < 0)
        message_print("%s: cannot finish the last change: %s", table->name, err->message);
    store_close(&writer);
    return load(store, err);
}

void store_close(struct store *store)
{
    /* Only empty folders go, so a run that made nothing leaves nothing. */
    lock_release(store->workspace_lock);
    if (store->workspace_lock)
        rmdir(store->workspace);
    lock_release(store->home_lock);
    if (store->home_lock)
        rmdir(store->home);
    manifest_release(&store->manifest);
    arena_release(&store->arena);
}

int store_check_locks(const struct store *store, struct error *err)
{
    TRY(lock_check(store->home_lock, err));
    return lock_check(store->workspace_lock, err);
}

int store_check_ownership(const struct store *store, const struct tree *files, struct error *err)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < files->file_count; i++) {
        const struct tree_entry *file = &files->files[i];
        if (file->kind == ENTRY_REGULAR && manifest_find_output(&store->manifest, file->path))
            continue;
        first = first ? first : file->path;
        count++;
    }
    if (!count)
        return 0;
    error_set(err, ERROR_FAILED, "%s holds %zu file%s that fairway has no record of writing%s %s",
              store->shown_folder, count, plural(count), count == 1 ? ":" : ", such as", first);
    return error_hint(err,
                      "a run replaces this folder and never deletes others' files: move %s out",
                      count == 1 ? "it" : "them");
}
