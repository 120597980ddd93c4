#include "core/read/listing.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "core/base/file.h"
#include "core/base/interner.h"
#include "core/base/parallel.h"
#include "core/read/file_name.h"

/* A folder whose entries are still to be matched against the pattern's part number `part`. */
struct visit {
    const char *path;
    size_t part;
};

struct walk {
    struct arena *arena;
    const char **parts;
    size_t part_count;
    struct interner outputs; /* identities of the project's own folders */
    struct interner seen;    /* identities of folders, each with a part */
    struct visit *links;     /* put off, so that a folder goes by its real name where it has one */
    size_t link_count, link_capacity;
    struct input_list *list;
    size_t file_capacity;
};

static int walk_folder(struct walk *walk, struct visit visit, struct error *err);

static const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    size_t folder_size = strcmp(folder, "/") == 0 ? 0 : strlen(folder), name_size = strlen(name);
    char *path = arena_new(arena, folder_size + name_size + 2, 1);
    *(char *)mempcpy(path, folder, folder_size) = '/';
    memcpy(path + folder_size + 1, name, name_size + 1);
    return path;
}

/* Returns whether the folder was in the set before. */
static bool identity_test(struct interner *set, const struct stat *info, size_t part, bool add)
{
    uint64_t identity[] = {info->st_dev, info->st_ino, part};
    struct bytes key = {(const char *)identity, sizeof identity};
    bool found = interner_find(set, key) != INTERNER_ABSENT;
    if (add)
        interner_add(set, key);
    return found;
}

static void note_outputs(struct walk *walk, const struct table_config *table)
{
    const char *folders[][2] = {
        {table->processed_dir, "."},      {table->processed_dir, table->name},
        {table->curated_dir, "."},        {table->curated_dir, table->name},
        {table->temp_dir, "."},           {table->temp_dir, table->name},
        {table->project_dir, "manifest"}, {table->project_dir, "logs"},
    };
    struct stat info;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i][0] && stat(path_join(walk->arena, folders[i][0], folders[i][1]), &info) == 0)
            identity_test(&walk->outputs, &info, 0, true);
}

static void add_file(struct walk *walk, const char *path)
{
    struct input_list *list = walk->list;
    list->files =
        memory_grow(list->files, &walk->file_capacity, list->count + 1, sizeof *list->files);
    list->files[list->count++] = (struct input_file){.path = path};
}

static bool link_leads_up(const char *link, const char *folder)
{
    char *target = realpath(link, NULL), *below = realpath(folder, NULL);
    bool up = target && below && (strcmp(target, "/") == 0 || path_within(below, target) != below);
    free(target);
    free(below);
    return up;
}

/* Follows an entry that a wildcard matched, with `part` as the next part to match. */
static int walk_entry(struct walk *walk, const char *folder, const struct dirent *entry,
                      size_t part, struct error *err)
{
    bool want_file = part == walk->part_count;
    if (entry->d_type == (want_file ? DT_DIR : DT_REG))
        return 0;
    const char *path = path_join(walk->arena, folder, entry->d_name);
    if (want_file) {
        add_file(walk, path);
        return 0;
    }
    struct stat info;
    if (stat(path, &info) < 0)
        return errno == ENOENT || errno == ELOOP ? 0 : error_system(err, "cannot read %s", path);
    if (!S_ISDIR(info.st_mode) || identity_test(&walk->outputs, &info, 0, false))
        return 0;
    if (entry->d_type == DT_DIR || (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)))
        return walk_folder(walk, (struct visit){path, part}, err);
    if (!link_leads_up(path, folder)) {
        walk->links = memory_grow(walk->links, &walk->link_capacity, walk->link_count + 1,
                                  sizeof *walk->links);
        walk->links[walk->link_count++] = (struct visit){path, part};
    }
    return 0;
}

static int walk_entries(struct walk *walk, struct visit visit, DIR *folder, struct error *err)
{
    const char *pattern = walk->parts[visit.part];
    size_t next = strcmp(pattern, "**") == 0 ? visit.part : visit.part + 1;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? error_system(err, "cannot list %s", visit.path) : 0;
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && file_name_matches(pattern, name))
            TRY(walk_entry(walk, visit.path, entry, next, err));
    }
}

static int walk_wildcard(struct walk *walk, struct visit visit, struct error *err)
{
    DIR *folder = opendir(visit.path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR
                   ? 0
                   : error_system(err, "cannot list %s", visit.path);
    struct stat info;
    int result = 0;
    if (fstat(dirfd(folder), &info) < 0)
        result = error_system(err, "cannot list %s", visit.path);
    else if (!identity_test(&walk->seen, &info, visit.part, true))
        result = walk_entries(walk, visit, folder, err);
    closedir(folder);
    return result;
}

static int walk_folder(struct walk *walk, struct visit visit, struct error *err)
{
    const char *pattern = walk->parts[visit.part];
    if (strcmp(pattern, "**") == 0) {
        TRY(walk_folder(walk, (struct visit){visit.path, visit.part + 1}, err));
        return walk_wildcard(walk, visit, err);
    }
    /* A name such as "data [old]" means itself where it exists. */
    const char *path = path_join(walk->arena, visit.path, pattern);
    struct stat info;
    if (strchr(pattern, '*') || lstat(path, &info) < 0) {
        if (strpbrk(pattern, "*?["))
            return walk_wildcard(walk, visit, err);
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_system(err, "cannot read %s", path);
    }
    if (visit.part + 1 < walk->part_count)
        return walk_folder(walk, (struct visit){path, visit.part + 1}, err);
    add_file(walk, path);
    return 0;
}

static int compare_visits(const void *a, const void *b)
{
    return strcmp(((const struct visit *)a)->path, ((const struct visit *)b)->path);
}

static int walk_links(struct walk *walk, struct error *err)
{
    for (size_t done = 0; done < walk->link_count;) {
        size_t end = walk->link_count;
        qsort(walk->links + done, end - done, sizeof *walk->links, compare_visits);
        while (done < end)
            TRY(walk_folder(walk, walk->links[done++], err));
    }
    return 0;
}

static void split_pattern(struct walk *walk, const char *pattern)
{
    char *rest = arena_copy(walk->arena, pattern, strlen(pattern));
    walk->parts = arena_new(walk->arena, strlen(pattern) + 2, sizeof *walk->parts);
    for (const char *part; (part = strsep(&rest, "/"));)
        if (part[0] && strcmp(part, ".") != 0)
            walk->parts[walk->part_count++] = part;
    if (walk->part_count == 0 || strcmp(walk->parts[walk->part_count - 1], "**") == 0)
        walk->parts[walk->part_count++] = "*";
}

static int walk_table(struct walk *walk, const struct table_config *table, struct error *err)
{
    const char *root = table->path[0] == '/' ? "/" : table->root;
    const char *pattern = table->path;
    struct stat info;
    if (stat(path_join(walk->arena, root, pattern), &info) == 0 && S_ISDIR(info.st_mode))
        pattern = path_join(walk->arena, pattern, "**");
    split_pattern(walk, pattern);
    note_outputs(walk, table);
    TRY(walk_folder(walk, (struct visit){root, 0}, err));
    return walk_links(walk, err);
}

/* Clears the path of whatever is not a regular file. */
static int stat_file(void *files, size_t index, struct error *err)
{
    struct input_file *file = (struct input_file *)files + index;
    struct stat info;
    if (stat(file->path, &info) < 0)
        return error_system(err, "cannot read %s", file->path);
    *file = (struct input_file){S_ISREG(info.st_mode) ? file->path : NULL, (uint64_t)info.st_size,
                                time_ns(info.st_mtim), time_ns(info.st_ctim)};
    return 0;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct input_file *)a)->path, ((const struct input_file *)b)->path);
}

static int finish_list(struct input_list found, struct arena *arena, struct input_list *list,
                       struct error *err)
{
    qsort(found.files, found.count, sizeof *found.files, compare_files);
    TRY(parallel_for(found.count, stat_file, found.files, err));
    list->files = arena_new(arena, found.count, sizeof *list->files);
    const char *last = "";
    for (size_t i = 0; i < found.count; i++) {
        if (found.files[i].path && strcmp(found.files[i].path, last) != 0) {
            list->files[list->count++] = found.files[i];
            last = found.files[i].path;
        }
    }
    return 0;
}

int input_list_find(const struct table_config *table, struct arena *arena, struct input_list *list,
                    struct error *err)
{
    struct input_list found = {0};
    struct walk walk = {.arena = arena, .list = &found};
    *list = found;
    int result = walk_table(&walk, table, err);
    if (result == 0 && found.count > 0)
        result = finish_list(found, arena, list, err);
    free(found.files);
    free(walk.links);
    interner_release(&walk.outputs);
    interner_release(&walk.seen);
    return result;
}

int input_list_refuse_empty(const struct table_config *table, struct error *err)
{
    const char *root = *table->path == '/' ? "" : table->root;
    error_set(err, ERROR_USAGE, "table %s: no file matches %s%s%s", table->name, root,
              *root ? "/" : "", table->path);
    return error_hint(err, "check the table's root and path; relative ones start at the project");
}
