#include "core/read/listing.h"

#include <sys/stat.h>

#include "core/base/parallel.h"
#include "core/read/walk.h"

int input_file_stat(struct input_file *file, struct error *err)
{
    struct stat info;
    if (stat(file->path, &info) < 0)
        return error_system(err, "cannot read %s", file->path);
    *file = (struct input_file){S_ISREG(info.st_mode) ? file->path : NULL, (uint64_t)info.st_size,
                                time_ns(info.st_mtim), time_ns(info.st_ctim)};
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

void input_list_compact(struct input_list *list)
{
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
