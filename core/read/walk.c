#include "core/read/walk.h"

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

struct visits {
    struct visit *items;
    size_t count, capacity;
};

/* Every folder costs trips to a metadata server, so they are read in waves, side by side. */
struct walk {
    struct arena *arena;
    const char **parts;
    size_t part_count;
    struct interner outputs; /* identities of the project's own folders */
    struct interner seen;    /* identities of folders, each with a part */
    struct visits waiting;   /* for the next wave */
    struct visits links;     /* put off, so that a folder goes by its real name where it has one */
    struct input_list *list;
    size_t file_capacity;
};

struct folder {
    struct visit visit;
    bool exists;
    struct stat info;
    struct buffer names; /* of the entries that match: a run of C strings */
};

/* An entry that may be a folder to go on in. */
struct branch {
    struct visit visit;
    const char *parent;
    enum { BRANCH_NONE, BRANCH_FOLDER, BRANCH_LINK } kind;
};

struct wave {
    struct walk *walk;
    struct folder *folders;
    struct branch *branches;
    size_t folder_count, branch_count, branch_capacity;
};

static void visits_add(struct visits *visits, struct visit visit)
{
    visits->items = memory_grow(visits->items, &visits->capacity, visits->count + 1, sizeof visit);
    visits->items[visits->count++] = visit;
}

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

static int walk_folder(struct walk *walk, struct visit visit, struct error *err)
{
    const char *pattern = walk->parts[visit.part];
    if (strcmp(pattern, "**") == 0) {
        visits_add(&walk->waiting, visit);
        return walk_folder(walk, (struct visit){visit.path, visit.part + 1}, err);
    }
    /* A name such as "data [old]" means itself where it exists. */
    const char *path = path_join(walk->arena, visit.path, pattern);
    struct stat info;
    if (strchr(pattern, '*') || lstat(path, &info) < 0) {
        if (strpbrk(pattern, "*?["))
            visits_add(&walk->waiting, visit);
        else if (errno != ENOENT && errno != ENOTDIR)
            return error_system(err, "cannot read %s", path);
        return 0;
    }
    if (visit.part + 1 < walk->part_count)
        return walk_folder(walk, (struct visit){path, visit.part + 1}, err);
    add_file(walk, path);
    return 0;
}

static size_t part_after(const struct walk *walk, size_t part)
{
    return strcmp(walk->parts[part], "**") == 0 ? part : part + 1;
}

static int read_matches(const struct walk *walk, DIR *stream, struct folder *folder)
{
    const char *pattern = walk->parts[folder->visit.part];
    bool want_file = part_after(walk, folder->visit.part) == walk->part_count;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno ? -1 : 0;
        const char *name = entry->d_name;
        if (entry->d_type != (want_file ? DT_DIR : DT_REG) && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0 && file_name_matches(pattern, name))
            buffer_append(&folder->names, name, strlen(name) + 1);
    }
}

static int folder_read(void *arg, size_t index, struct error *err)
{
    const struct wave *wave = arg;
    struct folder *folder = &wave->folders[index];
    DIR *stream = opendir(folder->visit.path);
    if (!stream && (errno == ENOENT || errno == ENOTDIR))
        return 0;
    folder->exists = true;
    int result = 0;
    if (!stream || fstat(dirfd(stream), &folder->info) < 0 ||
        read_matches(wave->walk, stream, folder) < 0)
        result = error_system(err, "cannot list %s", folder->visit.path);
    if (stream)
        closedir(stream);
    return result;
}

static void folder_follow(struct wave *wave, const struct folder *folder)
{
    struct walk *walk = wave->walk;
    if (!folder->exists || identity_test(&walk->seen, &folder->info, folder->visit.part, true))
        return;
    size_t part = part_after(walk, folder->visit.part);
    for (size_t at = 0; at < folder->names.size; at += strlen(folder->names.data + at) + 1) {
        const char *path = path_join(walk->arena, folder->visit.path, folder->names.data + at);
        if (part == walk->part_count) {
            add_file(walk, path);
            continue;
        }
        wave->branches = memory_grow(wave->branches, &wave->branch_capacity, wave->branch_count + 1,
                                     sizeof *wave->branches);
        wave->branches[wave->branch_count++] =
            (struct branch){{path, part}, folder->visit.path, BRANCH_NONE};
    }
}

static int branch_look(void *arg, size_t index, struct error *err)
{
    const struct wave *wave = arg;
    struct branch *branch = &wave->branches[index];
    const char *path = branch->visit.path;
    struct stat info;
    int result = lstat(path, &info);
    bool is_link = result == 0 && S_ISLNK(info.st_mode);
    if (result < 0 || (is_link && stat(path, &info) < 0))
        return errno == ENOENT || errno == ELOOP ? 0 : error_system(err, "cannot read %s", path);
    if (S_ISDIR(info.st_mode) && !identity_test(&wave->walk->outputs, &info, 0, false) &&
        !(is_link && link_leads_up(path, branch->parent)))
        branch->kind = is_link ? BRANCH_LINK : BRANCH_FOLDER;
    return 0;
}

static int wave_run(struct wave *wave, struct error *err)
{
    TRY(parallel_for(wave->folder_count, folder_read, wave, err));
    for (size_t i = 0; i < wave->folder_count; i++)
        folder_follow(wave, &wave->folders[i]);
    TRY(parallel_for(wave->branch_count, branch_look, wave, err));
    for (size_t i = 0; i < wave->branch_count; i++) {
        const struct branch *branch = &wave->branches[i];
        if (branch->kind == BRANCH_LINK)
            visits_add(&wave->walk->links, branch->visit);
        else if (branch->kind == BRANCH_FOLDER)
            TRY(walk_folder(wave->walk, branch->visit, err));
    }
    return 0;
}

/* Walks all that lies below a folder, but for links. */
static int walk_tree(struct walk *walk, struct visit root, struct error *err)
{
    int result = walk_folder(walk, root, err);
    while (result == 0 && walk->waiting.count) {
        struct wave wave = {.walk = walk, .folder_count = walk->waiting.count};
        wave.folders = memory_new(wave.folder_count, sizeof *wave.folders);
        for (size_t i = 0; i < wave.folder_count; i++)
            wave.folders[i].visit = walk->waiting.items[i];
        walk->waiting.count = 0;
        result = wave_run(&wave, err);
        for (size_t i = 0; i < wave.folder_count; i++)
            buffer_release(&wave.folders[i].names);
        free(wave.folders);
        free(wave.branches);
    }
    return result;
}

static int compare_visits(const void *a, const void *b)
{
    return strcmp(((const struct visit *)a)->path, ((const struct visit *)b)->path);
}

static int walk_links(struct walk *walk, struct error *err)
{
    struct visits *links = &walk->links;
    for (size_t done = 0; done < links->count;) {
        size_t end = links->count;
        qsort(links->items + done, end - done, sizeof *links->items, compare_visits);
        while (done < end)
            TRY(walk_tree(walk, links->items[done++], err));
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
    TRY(walk_tree(walk, (struct visit){root, 0}, err));
    return walk_links(walk, err);
}

int walk_inputs(const struct table_config *table, struct arena *arena, struct input_list *found,
                struct error *err)
{
    struct walk walk = {.arena = arena, .list = found};
    *found = (struct input_list){0};
    int result = walk_table(&walk, table, err);
    free(walk.waiting.items);
    free(walk.links.items);
    interner_release(&walk.outputs);
    interner_release(&walk.seen);
    return result;
}
