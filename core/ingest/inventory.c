#include "core/ingest/inventory.h"

#include "core/base/wire.h"

static void *inventory_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)context, (void)err;
    return (void *)env;
}

static void inventory_close(void *env)
{
    (void)env;
}

static int inventory_run(void *env, struct bytes task, struct buffer *result, struct error *err)
{
    for (struct wire in = wire_open(task); in.rest.size;) {
        struct input_file file = {.path = wire_get_string(&in)};
        TRY(wire_check(&in, "a list of inputs", err));
        TRY(task_check_stop(env, err));
        TRY(input_file_stat(&file, err));
        wire_put(result, file.path != NULL);
        wire_put(result, file.size);
        wire_put_signed(result, file.modified_ns);
        wire_put_signed(result, file.changed_ns);
        wire_put(result, file.inode);
        wire_put(result, file.is_link);
    }
    return 0;
}

const struct task_kind inventory_task_kind = {"inventory", inventory_open, inventory_run,
                                              inventory_close};

static struct input_list files_of(const struct input_list *list, size_t task)
{
    size_t first = task * INVENTORY_TASK_FILES;
    return (struct input_list){list->files + first, MIN(list->count - first, INVENTORY_TASK_FILES)};
}

static void describe(void *list, size_t index, struct buffer *task)
{
    struct input_list share = files_of(list, index);
    for (size_t i = 0; i < share.count; i++)
        wire_put_string(task, share.files[i].path);
}

static int commit(void *list, size_t index, struct bytes result, struct error *err)
{
    struct input_list share = files_of(list, index);
    struct wire in = wire_open(result);
    for (struct input_file *file = share.files; file < share.files + share.count; file++) {
        if (!wire_get(&in))
            file->path = NULL;
        file->size = wire_get(&in);
        file->modified_ns = wire_get_signed(&in);
        file->changed_ns = wire_get_signed(&in);
        file->inode = wire_get(&in);
        file->is_link = wire_get(&in);
    }
    return wire_check(&in, "the sizes of inputs", err);
}

int inventory_take(struct pool *pool, const struct table_config *table, struct arena *arena,
                   struct input_list *list, struct error *err)
{
    TRY(input_list_match(table, arena, list, err));
    if (!pool_has_many_hosts(pool) || list->count < INVENTORY_LEAST_FILES)
        return input_list_stat(list, err);
    struct phase phase = {
        .label = arena_format(arena, "%s: list", table->name),
        .kind = &inventory_task_kind,
        .context = bytes_of(""),
        .task_count = (list->count + INVENTORY_TASK_FILES - 1) / INVENTORY_TASK_FILES,
        .arg = list,
        .describe = describe,
        .commit = commit,
    };
    TRY(pool_run(pool, &phase, err));
    input_list_compact(list);
    return 0;
}
