/* Each step is done for all of a task's files before the next begins. On a journalling file system
 * the first sync then commits everything, and the others find little left to wait for. */
#include "core/ingest/assemble/file_task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/interner.h"

struct draft {
    const char *path, *final_path;
};

struct drafts {
    struct draft *items;
    size_t count, capacity;
    struct interner folders; /* from tree_dir down to each file */
    struct arena arena;
};

static int create_folders(struct drafts *drafts, const char *tree_dir, const char *final_path,
                          struct error *err)
{
    const char *root_end = final_path + strlen(tree_dir);
    for (const char *end = root_end; end; end = strchr(end + 1, '/')) {
        uint32_t known = drafts->folders.count;
        struct bytes folder = {final_path, (size_t)(end - final_path)};
        if (interner_add(&drafts->folders, folder) == known && end != root_end)
            TRY(folder_create(drafts->folders.items[known].data, err));
    }
    return 0;
}

static int write_drafts(struct step_worker *worker, struct bytes task, file_writer *write_file,
                        struct drafts *drafts, struct error *err)
{
    uint64_t number = unique_number();
    for (struct wire in = wire_open(task); in.rest.size;) {
        const char *name = wire_get_string(&in);
        struct bytes recipe = wire_get_bytes(&in);
        TRY(wire_check(&in, "a task", err));
        TRY(task_check_stop(worker->env, err));
        struct draft draft = {
            arena_format(&drafts->arena, "%s/%016" PRIx64, worker->draft_dir, number++),
            arena_format(&drafts->arena, "%s/%s", worker->tree_dir, name),
        };
        drafts->items =
            memory_grow(drafts->items, &drafts->capacity, drafts->count + 1, sizeof draft);
        drafts->items[drafts->count++] = draft;
        TRY(write_file(worker, recipe, draft.path, err));
        TRY(create_folders(drafts, worker->tree_dir, draft.final_path, err));
    }
    return 0;
}

static int sync_draft(const struct draft *draft, struct buffer *sizes, struct error *err)
{
    struct file file;
    struct stat info;
    TRY(file_open(&file, draft->path, O_WRONLY, err));
    int result = file_sync(&file, err);
    if (fstat(file.fd, &info) == 0) {
        wire_put(sizes, (uint64_t)info.st_size);
        wire_put(sizes, file_stamp(&info));
    } else {
        result = error_system(err, "cannot look at %s", draft->path);
    }
    file_close(&file);
    return result;
}

static int place_drafts(const struct step_worker *worker, const struct drafts *drafts,
                        struct buffer *sizes, struct error *err)
{
    for (size_t i = 0; i < drafts->count; i++)
        TRY(sync_draft(&drafts->items[i], sizes, err));
    TRY(task_check_stop(worker->env, err));
    for (size_t i = 0; i < drafts->count; i++)
        if (rename(drafts->items[i].path, drafts->items[i].final_path) < 0)
            return error_system(err, "cannot create %s", drafts->items[i].final_path);
    for (uint32_t i = 0; i < drafts->folders.count; i++)
        TRY(folder_sync(drafts->folders.items[i].data, err));
    return 0;
}

int file_task_run(struct step_worker *worker, struct bytes task, file_writer *write_file,
                  struct buffer *result, struct error *err)
{
    struct drafts drafts = {0};
    int status = write_drafts(worker, task, write_file, &drafts, err);
    if (status == 0)
        status = place_drafts(worker, &drafts, result, err);
    for (size_t i = 0; i < drafts.count && status < 0; i++)
        unlink(drafts.items[i].path);
    free(drafts.items);
    interner_release(&drafts.folders);
    arena_release(&drafts.arena);
    return status;
}
