#include "core/read/listing.h"

#include <sys/stat.h>

#include "core/base/interner.h"
#include "core/base/parallel.h"
#include "core/read/walk.h"

int input_file_stat(struct input_file *file, struct error *err)
{
    struct stat info;
    int result = lstat(file->path, &info);
    bool is_link = result == 0 && S_ISLNK(info.st_mode);
    if (result < 0)
        return error_system(err, "cannot read %s", file->path);
    if (is_link && stat(file->path, &info) < 0) {
        error_system(err, "cannot read what the link %s leads to", file->path);
        return error_hint(err, "restore that, or remove the link: it then counts as vanished");
    }
    *file = (struct input_file){
        .path = S_ISREG(info.st_mode) ? file->path : NULL,
        .size = (uint64_t)info.st_size,
        .modified_ns = time_ns(info.st_mtim),
        .changed_ns = time_ns(info.st_ctim),
        .inode = info.st_ino,
        .is_link = is_link,
    };
    return 0;
}

static int stat_step(void *files, size_t index, struct error *err)
{
    return input_file_stat((struct input_file *)files + index, err);
}

int input_list_stat(struct input_list *list, struct error *err)
{
    TRY(parallel_for(list->count, stat_step, list->files, err));
    input_list_compact(list);
    return 0;
}

/* Hosts number their devices differently, so size and times stand in for that number. */
static uint32_t number_of(struct interner *set, const struct input_file *file)
{
    uint64_t identity[] = {file->inode, file->size, (uint64_t)file->modified_ns,
                           (uint64_t)file->changed_ns};
    return interner_add(set, (struct bytes){(const char *)identity, sizeof identity});
}

/* A link such as latest.csv, beside the file that it names, would give its rows twice. */
static void clear_aliases(struct input_list *list)
{
    struct input_file *end = list->files + list->count;
    struct input_file *first_link = list->files;
    while (first_link < end && !first_link->is_link)
        first_link++;
    struct interner identities = {0};
    for (const struct input_file *file = list->files; file < end && first_link < end; file++)
        if (!file->is_link)
            number_of(&identities, file);
    uint32_t real_count = identities.count;
    for (struct input_file *file = first_link; file < end; file++)
        if (file->is_link && number_of(&identities, file) < real_count)
            file->path = NULL;
    interner_release(&identities);
}

void input_list_compact(struct input_list *list)
{
    if (list->count)
        clear_aliases(list);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->files[i].path)
            list->files[kept++] = list->files[i];
    list->count = kept;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct input_file *)a)->path, ((const struct input_file *)b)->path);
}

int input_list_match(const struct table_config *table, struct arena *arena, struct input_list *list,
                     struct error *err)
{
    struct input_list found;
    *list = (struct input_list){0};
    int result = walk_inputs(table, arena, &found, err);
    if (result == 0 && found.count > 0) {
        qsort(found.files, found.count, sizeof *found.files, compare_files);
        list->files = arena_new(arena, found.count, sizeof *list->files);
        for (size_t i = 0; i < found.count; i++)
            if (i == 0 || compare_files(&found.files[i - 1], &found.files[i]) != 0)
                list->files[list->count++] = found.files[i];
    }
    free(found.files);
    return result;
}

int input_list_find(const struct table_config *table, struct arena *arena, struct input_list *list,
                    struct error *err)
{
    TRY(input_list_match(table, arena, list, err));
    return input_list_stat(list, err);
}

int input_list_refuse_empty(const struct table_config *table, struct error *err)
{
    const char *root = *table->path == '/' ? "" : table->root;
    error_set(err, ERROR_USAGE, "table %s: no file matches %s%s%s", table->name, root,
              *root ? "/" : "", table->path);
    return error_hint(err, "check the table's root and path; relative ones start at the project");
}
