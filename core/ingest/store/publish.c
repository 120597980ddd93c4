#include "core/ingest/store/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static int move(const char *from, const char *to, struct error *err)
{
    return rename(from, to) < 0 ? error_system(err, "cannot rename %s to %s", from, to) : 0;
}

static int remove_file(const char *path, struct error *err)
{
    return unlink(path) < 0 && errno != ENOENT ? error_system(err, "cannot remove %s", path) : 0;
}

static int sync_layer(const struct store *store, struct error *err)
{
    char *layer = path_parent(store->folder);
    int result = folder_sync(layer, err);
    free(layer);
    return result;
}

static int exchange(const struct store *store)
{
    return renameat2(AT_FDCWD, store->new_dir, AT_FDCWD, store->folder, RENAME_EXCHANGE);
}

/* Leaves the old table, if there was one, in new_dir or in aside_dir. */
static int swap_in(const struct store *store, struct error *err)
{
    if (exists(store->folder)) {
        /* File systems refuse the flag with various errors, and a real one will come again. */
        if (exchange(store) == 0)
            return 0;
        TRY(move(store->folder, store->aside_dir, err));
    }
    return move(store->new_dir, store->folder, err);
}

/* Takes back a swap, or the first half of one. */
static bool swap_out(const struct store *store, bool was_completed)
{
    if (was_completed && exists(store->new_dir))
        return exchange(store) == 0;
    if (was_completed && rename(store->folder, store->new_dir) < 0)
        return false;
    return !exists(store->aside_dir) || rename(store->aside_dir, store->folder) == 0;
}

static int withdraw(const struct store *store, struct error *err)
{
    TRY(remove_file(store->next_manifest_path, err));
    return remove_file(store->next_rejects_path, err);
}

struct owners {
    const struct manifest *manifests[2];
};

/* Times are left out of it: copying a project, or touching its files, changes them all. */
static bool is_owned(const void *arg, const struct tree_entry *file)
{
    const struct owners *owners = arg;
    for (size_t i = 0; i < COUNT_OF(owners->manifests); i++) {
        const struct manifest_output *output =
            manifest_find_output(owners->manifests[i], file->path);
        if (output && file->kind == ENTRY_REGULAR && output->stamp.size == file->stamp.size)
            return true;
    }
    return false;
}

static int set_aside(const struct store *store, const struct tree *tree,
                     const struct owners *owners, struct error *err)
{
    TRY(tree_prune(tree, is_owned, owners, err));
    char *place =
        string_format("%s.set-aside-%08" PRIx32, store->folder, (uint32_t)unique_number());
    int result = move(tree->root, place, err);
    if (result == 0)
        message_print("%s: files that are not as fairway wrote them were kept in %s",
                      store->table->name, store_shorten(store, place));
    free(place);
    return result;
}

static int move_to_trash(const struct store *store, const char *folder, struct error *err)
{
    TRY(folder_create(store->trash_dir, err));
    char *place = string_format("%s/%016" PRIx64, store->trash_dir, unique_number());
    int result = move(folder, place, err);
    free(place);
    return result;
}

/* Disposes of a folder that was the table, or may have been. */
static int retire(const struct store *store, const struct manifest *next, const char *folder,
                  struct error *err)
{
    struct owners owners = {{&store->manifest, next}};
    struct tree tree;
    int result = tree_scan(&tree, folder, err);
    size_t owned = 0;
    for (size_t i = 0; i < tree.file_count; i++)
        owned += is_owned(&owners, &tree.files[i]);
    if (result == 0 && tree.folder_count)
        result = owned == tree.file_count ? move_to_trash(store, folder, err)
                                          : set_aside(store, &tree, &owners, err);
    tree_release(&tree);
    return result;
}

static int retire_leftovers(const struct store *store, const struct manifest *next,
                            struct error *err)
{
    TRY(retire(store, next, store->new_dir, err));
    return retire(store, next, store->aside_dir, err);
}

/* Needs no sync: if a rename is lost, recovery makes it again. */
static int promote(const struct store *store, const struct manifest *next, struct error *err)
{
    if (!manifest_add_up(next).reject_bytes)
        TRY(remove_file(store->rejects_path, err));
    else if (exists(store->next_rejects_path))
        TRY(move(store->next_rejects_path, store->rejects_path, err));
    return move(store->next_manifest_path, store->manifest_path, err);
}

int publish(const struct store *store, const struct manifest *next, bool swaps, struct error *err)
{
    TRY(store_check_locks(store, err));
    struct error later;
    int result = manifest_save(next, store->next_manifest_path, err);
    if (result == 0 && swaps) {
        bool was_completed = swap_in(store, err) == 0;
        result = was_completed ? sync_layer(store, err) : -1;
        if (result < 0 && !swap_out(store, was_completed))
            return error_prefix(err, "the next command will finish the swap of %s",
                                store->shown_folder);
    }
    if (result < 0) {
        if (withdraw(store, &later) < 0)
            message_print("%s", later.message);
        return -1;
    }
    /* The table is published, whatever fails now. */
    if ((swaps && retire_leftovers(store, next, &later) < 0) || promote(store, next, &later) < 0)
        message_print("%s; the next command will finish this", later.message);
    return 0;
}

/* How many files are missing, changed or unknown. */
static size_t count_differences(const struct tree *tree, const struct manifest *manifest)
{
    size_t same = 0;
    for (size_t i = 0; i < manifest->output_count; i++) {
        const struct tree_entry *file = tree_find(tree, manifest->outputs[i].path);
        same += file && stamp_equal(file->stamp, manifest->outputs[i].stamp);
    }
    return tree->file_count + manifest->output_count - 2 * same;
}

/* A new table that was never swapped in is finished work, which the next run can use. */
static int take_back(const struct store *store, const struct manifest *next, struct error *err)
{
    struct tree tree;
    int result = tree_scan(&tree, store->new_dir, err);
    if (result == 0 && (count_differences(&tree, next) || exists(store->aside_dir)))
        result = retire_leftovers(store, next, err);
    tree_release(&tree);
    return result < 0 ? -1 : withdraw(store, err);
}

static int adopt(struct store *store, struct manifest *next, struct error *err)
{
    TRY(sync_layer(store, err));
    TRY(retire_leftovers(store, next, err));
    TRY(promote(store, next, err));
    manifest_release(&store->manifest);
    store->manifest = *next;
    *next = (struct manifest){0};
    message_print("%s: finished publishing the table of an interrupted run", store->table->name);
    return 0;
}

static int settle(struct store *store, struct manifest *next, struct error *err)
{
    if (!exists(store->folder) && exists(store->aside_dir))
        TRY(move(exists(store->new_dir) ? store->new_dir : store->aside_dir, store->folder, err));
    struct tree tree;
    int result = tree_scan(&tree, store->folder, err);
    bool is_next = count_differences(&tree, next) <= count_differences(&tree, &store->manifest);
    tree_release(&tree);
    TRY(result);
    return is_next ? adopt(store, next, err) : take_back(store, next, err);
}

int publish_recover(struct store *store, struct error *err)
{
    struct manifest next;
    int result = manifest_load(&next, store->next_manifest_path, err);
    /* Nothing is swapped until the next manifest is whole. */
    if (result == 0 ? !next.generation : err->kind == ERROR_DAMAGED)
        result = withdraw(store, err);
    else if (result == 0)
        result = settle(store, &next, err);
    manifest_release(&next);
    return result;
}
