#include "core/ingest/store/tree.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/parallel.h"

/* The folders of one depth, and what they hold. */
struct level {
    const char *root;
    const struct tree_entry *folders;
    struct buffer *names; /* for each folder, a run of C strings */
    struct tree_entry *entries;
    size_t entry_count, entry_capacity;
};

static int read_names(DIR *folder, struct buffer *names)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? -1 : 0;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            buffer_append(names, entry->d_name, strlen(entry->d_name) + 1);
    }
}

static int list_folder(void *arg, size_t index, struct error *err)
{
    struct level *level = arg;
    char *path = string_format("%s/%s", level->root, level->folders[index].path);
    DIR *folder = opendir(path);
    int result = 0;
    if (!folder || read_names(folder, &level->names[index]) < 0)
        result = error_system(err, "cannot list %s", path);
    if (folder)
        closedir(folder);
    free(path);
    return result;
}

static int look_at_entry(void *arg, size_t index, struct error *err)
{
    const struct level *level = arg;
    struct tree_entry *entry = &level->entries[index];
    char *path = string_format("%s/%s", level->root, entry->path);
    struct stat info;
    int result = 0;
    if (lstat(path, &info) == 0) {
        entry->kind = S_ISDIR(info.st_mode)   ? ENTRY_FOLDER
                      : S_ISREG(info.st_mode) ? ENTRY_REGULAR
                                              : ENTRY_OTHER;
        entry->stamp = (struct stamp){(uint64_t)info.st_size,
                                      info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec};
    } else if (errno != ENOENT) {
        result = error_system(err, "cannot look at %s", path);
    }
    free(path);
    return result;
}

static void append_entry(struct tree_entry **entries, size_t *count, size_t *capacity,
                         struct tree_entry entry)
{
    *entries = memory_grow(*entries, capacity, *count + 1, sizeof entry);
    (*entries)[(*count)++] = entry;
}

static int level_scan(struct level *level, size_t folder_count, struct arena *arena,
                      struct error *err)
{
    level->names = memory_new(folder_count, sizeof *level->names);
    level->entry_count = 0;
    int result = parallel_for(folder_count, list_folder, level, err);
    for (size_t i = 0; i < folder_count; i++) {
        const char *folder = level->folders[i].path;
        struct buffer *names = &level->names[i];
        for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1) {
            char *path =
                arena_format(arena, "%s%s%s", folder, *folder ? "/" : "", names->data + at);
            append_entry(&level->entries, &level->entry_count, &level->entry_capacity,
                         (struct tree_entry){.path = path});
        }
        buffer_release(names);
    }
    free(level->names);
    return result < 0 ? -1 : parallel_for(level->entry_count, look_at_entry, level, err);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct tree_entry *)a)->path, ((const struct tree_entry *)b)->path);
}

int tree_scan(struct tree *tree, const char *root, struct error *err)
{
    *tree = (struct tree){.root = root};
    struct stat info;
    if (lstat(root, &info) < 0)
        return errno == ENOENT ? 0 : error_system(err, "cannot look at %s", root);
    if (!S_ISDIR(info.st_mode))
        return error_set(err, ERROR_FAILED, "%s is in the way: it is not a folder", root);

    size_t file_capacity = 0, folder_capacity = 0;
    append_entry(&tree->folders, &tree->folder_count, &folder_capacity,
                 (struct tree_entry){.path = "", .kind = ENTRY_FOLDER});
    struct level level = {.root = root};
    int result = 0;
    for (size_t done = 0; done < tree->folder_count && result == 0;) {
        level.folders = tree->folders + done;
        result = level_scan(&level, tree->folder_count - done, &tree->arena, err);
        done = tree->folder_count;
        for (size_t i = 0; i < level.entry_count; i++) {
            struct tree_entry entry = level.entries[i];
            if (entry.kind == ENTRY_FOLDER)
                append_entry(&tree->folders, &tree->folder_count, &folder_capacity, entry);
            else if (entry.kind != ENTRY_GONE)
                append_entry(&tree->files, &tree->file_count, &file_capacity, entry);
        }
    }
    free(level.entries);
    if (tree->file_count)
        qsort(tree->files, tree->file_count, sizeof *tree->files, compare_paths);
    return result;
}

void tree_release(struct tree *tree)
{
    free(tree->files);
    free(tree->folders);
    arena_release(&tree->arena);
    *tree = (struct tree){0};
}

const struct tree_entry *tree_find(const struct tree *tree, const char *path)
{
    struct tree_entry key = {.path = path};
    return tree->file_count
               ? bsearch(&key, tree->files, tree->file_count, sizeof key, compare_paths)
               : NULL;
}

struct pruning {
    const struct tree *tree;
    bool (*is_doomed)(const void *arg, const struct tree_entry *);
    const void *arg;
    const struct tree_entry *folders; /* those of one depth */
};

static int prune_file(void *arg, size_t index, struct error *err)
{
    const struct pruning *pruning = arg;
    const struct tree_entry *file = &pruning->tree->files[index];
    if (!pruning->is_doomed(pruning->arg, file))
        return 0;
    char *path = string_format("%s/%s", pruning->tree->root, file->path);
    int result = 0;
    if (unlink(path) < 0 && errno != ENOENT)
        result = error_system(err, "cannot remove %s", path);
    free(path);
    return result;
}

static int prune_folder(void *arg, size_t index, struct error *err)
{
    const struct pruning *pruning = arg;
    char *path = string_format("%s/%s", pruning->tree->root, pruning->folders[index].path);
    int result = 0;
    if (rmdir(path) < 0 && errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT)
        result = error_system(err, "cannot remove %s", path);
    free(path);
    return result;
}

static size_t depth_of(const struct tree_entry *entry)
{
    size_t depth = 0;
    for (const char *at = entry->path; *at; at++)
        depth += *at == '/';
    return depth;
}

int tree_prune(const struct tree *tree,
               bool (*is_doomed)(const void *arg, const struct tree_entry *), const void *arg,
               struct error *err)
{
    struct pruning pruning = {tree, is_doomed, arg, NULL};
    TRY(parallel_for(tree->file_count, prune_file, &pruning, err));
    for (size_t end = tree->folder_count; end > 1;) {
        size_t start = end - 1;
        while (start > 1 && depth_of(&tree->folders[start - 1]) == depth_of(&tree->folders[start]))
            start--;
        pruning.folders = tree->folders + start;
        TRY(parallel_for(end - start, prune_folder, &pruning, err));
        end = start;
    }
    return 0;
}

static bool always(const void *arg, const struct tree_entry *entry)
{
    (void)arg, (void)entry;
    return true;
}

int tree_remove(const char *root, struct error *err)
{
    struct tree tree;
    int result = tree_scan(&tree, root, err);
    if (result == 0)
        result = tree_prune(&tree, always, NULL, err);
    if (result == 0 && tree.folder_count)
        result = folder_remove(root, err);
    tree_release(&tree);
    return result;
}
