#include "core/ingest/check/keep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/ingest/check/findings.h"
#include "core/ingest/check/key_file.h"

enum { COPY_BYTES = 1 << 20 };

/* A copy is made under this name, so that a key file is never seen half written. */
#define DRAFT_SUFFIX ".keys-draft"

static int copy_contents(const struct file *from, const struct file *to, struct error *err)
{
    char *block = memory_resize(NULL, COPY_BYTES, 1);
    uint64_t at = 0;
    ssize_t got;
    while ((got = file_read_at(from, block, COPY_BYTES, at, err)) > 0 &&
           file_write(to, (struct bytes){block, (size_t)got}, err) == 0)
        at += (size_t)got;
    free(block);
    return got == 0 ? 0 : -1;
}

static int copy_file(const struct file *from, const char *path, struct error *err)
{
    char *draft = string_format("%s.%" PRIx64 DRAFT_SUFFIX, path, unique_number());
    struct file to = {0};
    int status = -1;
    if (file_open(&to, draft, O_WRONLY | O_CREAT | O_EXCL, err) == 0 &&
        copy_contents(from, &to, err) == 0 && file_sync(&to, err) == 0 &&
        file_finish(&to, err) == 0)
        status = rename(draft, path) == 0 ? 0 : error_system(err, "cannot create %s", path);
    file_close(&to);
    free(draft);
    return status;
}

static int keep_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    (void)state, (void)result;
    struct wire in = wire_open(task);
    const char *staged = wire_get_string(&in);
    const char *kept = wire_get_string(&in);
    TRY(wire_check(&in, "a task", err));
    struct file file = {0};
    TRY(file_open(&file, staged, O_RDONLY, err));
    /* Staging is often on another file system, where no link can reach. */
    int status = file_sync(&file, err);
    if (status == 0 && link(staged, kept) < 0 && errno != EEXIST)
        status = copy_file(&file, kept, err);
    file_close(&file);
    return status;
}

static void *keep_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)context, (void)err;
    return (void *)env;
}

static void keep_close(void *state)
{
    (void)state;
}

const struct task_kind keep_keys_task_kind = {"keep keys", keep_open, keep_run, keep_close};

struct keeping {
    const struct verdict_request *request;
    const struct interner *files;
};

static void keep_describe(void *arg, size_t index, struct buffer *task)
{
    const struct keeping *keeping = arg;
    const char *folders[] = {keeping->request->staging_dir, keeping->request->keep_dir};
    uint64_t id;
    memcpy(&id, keeping->files->items[index].data, sizeof id);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char *path = key_file_path(folders[i], id);
        wire_put_string(task, path);
        free(path);
    }
}

static int keep_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    (void)arg, (void)index, (void)result, (void)err;
    return 0;
}

int key_files_keep(struct pool *pool, const struct verdict_request *request,
                   const struct interner *files, struct error *err)
{
    if (!files->count)
        return 0;
    TRY(folder_create(request->keep_dir, err));
    char *label = string_format("%s: keep keys", request->table->name);
    struct phase phase = {
        .label = label,
        .kind = &keep_keys_task_kind,
        .task_count = files->count,
        .arg = &(struct keeping){request, files},
        .describe = keep_describe,
        .commit = keep_commit,
    };
    int status = pool_run(pool, &phase, err);
    free(label);
    return status < 0 ? -1 : folder_sync(request->keep_dir, err);
}

/* Calls `visit` with each name in the folder, if there is one. */
static int folder_visit(const char *path, void (*visit)(DIR *, const char *, struct interner *),
                        struct interner *files, struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : error_system(err, "cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        visit(folder, entry->d_name, files);
    closedir(folder);
    return 0;
}

static void note_file(DIR *folder, const char *name, struct interner *files)
{
    (void)folder;
    uint64_t id = key_file_id(name);
    if (id)
        interner_add(files, id_bytes(&id));
}

int kept_files_list(const char *keep_dir, struct interner *files, struct error *err)
{
    return folder_visit(keep_dir, note_file, files, err);
}

/* A file that cannot be removed only takes space, and the next run tries again. */
static void remove_unless_needed(DIR *folder, const char *name, struct interner *needed)
{
    uint64_t id = key_file_id(name);
    if (id ? interner_find(needed, id_bytes(&id)) == INTERNER_ABSENT
           : strstr(name, DRAFT_SUFFIX) != NULL)
        unlinkat(dirfd(folder), name, 0);
}

int verdict_tidy(const struct verdict_request *request, struct error *err)
{
    struct interner needed = {0};
    uint64_t mark = rules_mark(request->table);
    int status = 0;
    for (size_t i = 0;
         i < request->input_count && request->table->validations.unique.count && status == 0; i++) {
        struct findings_reader reader = findings_open(request->inputs[i].findings, mark);
        struct tally tally;
        while ((status = findings_next(&reader, &tally, err)) > 0)
            interner_add(&needed, id_bytes(&tally.keys.file));
    }
    if (status == 0)
        status = folder_visit(request->keep_dir, remove_unless_needed, &needed, err);
    if (status == 0 && !needed.count)
        rmdir(request->keep_dir);
    interner_release(&needed);
    return status;
}

static bool is_kept(const char *keep_dir, uint64_t id)
{
    char *path = key_file_path(keep_dir, id);
    bool kept = access(path, R_OK) == 0;
    free(path);
    return kept;
}

bool findings_reusable(const struct table_config *table, struct bytes findings,
                       const char *keep_dir)
{
    uint64_t mark = rules_mark(table);
    if (mark == rules_mark(&table_config_defaults))
        return true;
    struct findings_reader reader = findings_open(findings, mark);
    struct tally tally;
    struct error err;
    int more;
    while ((more = findings_next(&reader, &tally, &err)) > 0)
        if (tally.keys.file && !is_kept(keep_dir, tally.keys.file))
            return false;
    return more == 0 && findings.size > 0;
}
