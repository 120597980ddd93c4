#include "core/map/work.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/imports.h"

/* "" if the file cannot be read. */
static char *text_load(struct arena *arena, const char *path)
{
    struct buffer text = {0};
    struct error missing;
    if (file_load(path, 1 << 20, &text, &missing) < 0)
        text.size = 0;
    char *copy = arena_copy(arena, buffer_bytes(&text).data, text.size);
    buffer_release(&text);
    return copy;
}

const char *work_path(struct arena *arena, const char *project_dir, const char *name)
{
    return arena_format(arena, "%s/.fairway/work/%s", project_dir, name);
}

const char *work_figure_dir(struct arena *arena, const char *work, const char *chosen)
{
    return chosen ? chosen : arena_format(arena, "%s/figures", work);
}

const char *work_imports_dir(struct arena *arena, const char *work)
{
    return arena_format(arena, "%s/imports", work);
}

const char *work_changed_import(struct arena *arena, const char *work, const char *folder)
{
    return imports_find_changed(arena, work_imports_dir(arena, work), folder);
}

const char *work_create(struct arena *arena, const char *project_dir, struct error *err)
{
    const char *name = arena_format(arena, "%016" PRIx64, unique_number());
    const char *work = work_path(arena, project_dir, name);
    return folder_create(work, err) < 0 ? NULL : work;
}

static const char *sibling_path(struct arena *arena, const char *work, const char *name)
{
    return arena_format(arena, "%.*s%s", (int)(path_name(work) - work), work, name);
}

static const char *offer_path(struct arena *arena, const char *work, struct digest identity)
{
    return sibling_path(
        arena, work,
        arena_format(arena, "%016" PRIx64 "%016" PRIx64 ".resume", identity.high, identity.low));
}

int work_offer(const char *work, struct digest identity, struct error *err)
{
    struct arena arena = {0};
    int result =
        file_replace(offer_path(&arena, work, identity), bytes_of(path_name(work)), false, err);
    arena_release(&arena);
    return result;
}

const char *work_find_offer(struct arena *arena, const char *work, struct digest identity)
{
    const char *name = text_load(arena, offer_path(arena, work, identity));
    return *name ? sibling_path(arena, work, name) : NULL;
}

void work_withdraw(const char *work, struct digest identity)
{
    struct arena arena = {0};
    const char *offered = work_find_offer(&arena, work, identity);
    if (offered && strcmp(offered, work) == 0)
        unlink(offer_path(&arena, work, identity));
    arena_release(&arena);
}

int work_add_run(const char *work, const char *run_id, struct error *err)
{
    struct arena arena = {0};
    struct file file;
    int result =
        file_open(&file, arena_format(&arena, "%s/runs", work), O_WRONLY | O_CREAT | O_APPEND, err);
    if (result == 0)
        result = file_write(&file, bytes_of(arena_format(&arena, "%s\n", run_id)), err);
    if (result == 0)
        result = file_finish(&file, err);
    file_close(&file);
    arena_release(&arena);
    return result;
}

/* A run is added by its launcher and at each of its starts, so the file repeats some. */
struct string_list work_runs(struct arena *arena, const char *work)
{
    char *text = text_load(arena, arena_format(arena, "%s/runs", work));
    struct string_list runs = {arena_new(arena, strlen(text) / 2 + 1, sizeof *runs.items), 0};
    for (const char *id; (id = strtok_r(NULL, "\n", &text));)
        if (!runs.count || strcmp(id, runs.items[runs.count - 1]) > 0)
            runs.items[runs.count++] = id;
    return runs;
}

int work_set_count(const char *work, size_t count, struct error *err)
{
    struct arena arena = {0};
    int result = file_replace(arena_format(&arena, "%s/count", work),
                              bytes_of(arena_format(&arena, "%zu\n", count)), false, err);
    arena_release(&arena);
    return result;
}

bool work_get_count(const char *work, size_t *count)
{
    struct arena arena = {0};
    const char *text = text_load(&arena, arena_format(&arena, "%s/count", work));
    bool is_known = *text;
    *count = strtoull(text, NULL, 10);
    arena_release(&arena);
    return is_known;
}
