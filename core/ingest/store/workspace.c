#include "core/ingest/store/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/parallel.h"

static int copy_acl(const char *from, const char *to, const char *name)
{
    char value[XATTR_SIZE_MAX];
    ssize_t size = getxattr(from, name, value, sizeof value);
    if (size >= 0)
        return setxattr(to, name, value, (size_t)size, 0);
    return errno == ENODATA && getxattr(to, name, NULL, 0) >= 0 ? removexattr(to, name) : 0;
}

/* Does nothing if `from` is missing, or if `to` is a colleague's, whose run has done this. */
static int copy_access(const char *from, const char *to, struct error *err)
{
    static const char *const acls[] = {"system.posix_acl_default", "system.posix_acl_access",
                                       "system.nfs4_acl"};
    struct stat model, info;
    if (stat(from, &model) < 0 || stat(to, &info) < 0 || info.st_uid != geteuid())
        return 0;
    int result = info.st_gid == model.st_gid ? 0 : chown(to, (uid_t)-1, model.st_gid);
    /* Unless it is needed: a chmod by someone outside the group clears the setgid bit. */
    if (result == 0 && info.st_mode != (model.st_mode | S_IRWXU))
        result = chmod(to, (model.st_mode & ALLPERMS) | S_IRWXU);
    for (size_t i = 0; i < COUNT_OF(acls) && result == 0; i++)
        result = copy_acl(from, to, acls[i]);
    return result < 0 ? error_system(err, "cannot carry over the group and permissions of %s", from)
                      : 0;
}

static const char *drafts_of(struct store *store)
{
    return arena_format(&store->arena, "%s/drafts", store->workspace);
}

static int remove_work(struct store *store, struct error *err)
{
    TRY(tree_remove(drafts_of(store), err));
    return tree_remove(store->new_dir, err);
}

static int prepare(struct store *store, const char *drafts, struct error *err)
{
    if (access(drafts, F_OK) < 0)
        TRY(remove_work(store, err));
    TRY(folder_create(store->new_dir, err));
    TRY(copy_access(store->folder, store->new_dir, err));
    /* Files are created among the drafts, so it is there that they get their group and ACL. */
    TRY(folder_create(drafts, err));
    return copy_access(store->folder, drafts, err);
}

const char *workspace_prepare(struct store *store, struct digest key, struct error *err)
{
    const char *drafts = arena_format(&store->arena, "%s/%" PRIu64 "-%016" PRIx64, drafts_of(store),
                                      store->manifest.generation, key.low);
    return prepare(store, drafts, err) < 0 ? NULL : drafts;
}

int workspace_clear(struct store *store, struct error *err)
{
    /* A publish that could not finish still has the old table here. */
    if (access(store->next_manifest_path, F_OK) == 0)
        return 0;
    TRY(remove_work(store, err));
    return tree_remove(store->trash_dir, err);
}

struct completion {
    const struct store *store;
    struct manifest *next;
    struct tree tree;
};

static bool is_stray(const void *arg, const struct tree_entry *file)
{
    const struct manifest *next = arg;
    const struct manifest_output *output = manifest_find_output(next, file->path);
    return !output || output->generation != next->generation;
}

static int send_all(const struct file *source, const struct file *copy, struct error *err)
{
    struct stat info;
    ssize_t sent;
    do
        sent = TEMP_FAILURE_RETRY(sendfile(copy->fd, source->fd, NULL, 1 << 30));
    while (sent > 0);
    if (sent < 0 || fstat(source->fd, &info) < 0 ||
        futimens(copy->fd, (struct timespec[]){info.st_atim, info.st_mtim}) < 0)
        return error_system(err, "cannot copy %s to %s", source->path, copy->path);
    return file_sync(copy, err);
}

/* Linux refuses a link to another user's file, and some file systems refuse all links. */
static int link_or_copy(const char *from, const char *to, struct error *err)
{
    if (link(from, to) == 0)
        return 0;
    struct file source, copy = {0};
    int result = -1;
    if (file_open(&source, from, O_RDONLY, err) == 0 &&
        file_open(&copy, to, O_WRONLY | O_CREAT | O_EXCL, err) == 0 &&
        send_all(&source, &copy, err) == 0)
        result = file_finish(&copy, err);
    file_close(&source);
    file_close(&copy);
    return result;
}

static int link_output(void *arg, size_t index, struct error *err)
{
    const struct completion *job = arg;
    const struct manifest_output *output = &job->next->outputs[index];
    if (output->generation == job->next->generation)
        return 0;
    char *from = string_format("%s/%s", job->store->folder, output->path);
    char *to = string_format("%s/%s", job->store->new_dir, output->path);
    char *folder = path_parent(to);
    int result = folder_create(folder, err) < 0 ? -1 : link_or_copy(from, to, err);
    free(folder);
    free(to);
    free(from);
    return result;
}

/* Someone may have closed one partition's folder to others, and it must stay closed. */
static int finish_folder(void *arg, size_t index, struct error *err)
{
    const struct completion *job = arg;
    char *old = string_format("%s/%s", job->store->folder, job->tree.folders[index].path);
    char *new = string_format("%s/%s", job->store->new_dir, job->tree.folders[index].path);
    /* A folder without a predecessor has no links, and was synced with its new files. */
    int result = 0;
    if (access(old, F_OK) == 0)
        result = copy_access(old, new, err) < 0 ? -1 : folder_sync(new, err);
    free(new);
    free(old);
    return result;
}

static int stamp_outputs(const struct completion *job, struct error *err)
{
    for (size_t i = 0; i < job->next->output_count; i++) {
        struct manifest_output *output = &job->next->outputs[i];
        const struct tree_entry *file = tree_find(&job->tree, output->path);
        bool is_new = output->generation == job->next->generation;
        if (!file || file->stamp.size != output->stamp.size ||
            (!is_new && !stamp_equal(file->stamp, output->stamp)))
            return error_set(err, ERROR_DAMAGED, "%s/%s changed during the run",
                             is_new ? job->store->new_dir : job->store->shown_folder, output->path);
        output->stamp = file->stamp;
    }
    return 0;
}

static int complete(struct completion *job, struct error *err)
{
    TRY(tree_scan(&job->tree, job->store->new_dir, err));
    TRY(tree_prune(&job->tree, is_stray, job->next, err));
    TRY(parallel_for(job->next->output_count, link_output, job, err));
    tree_release(&job->tree);
    TRY(tree_scan(&job->tree, job->store->new_dir, err));
    TRY(stamp_outputs(job, err));
    return parallel_for(job->tree.folder_count, finish_folder, job, err);
}

int workspace_complete(const struct store *store, struct manifest *next, struct error *err)
{
    struct completion job = {.store = store, .next = next};
    int result = complete(&job, err);
    tree_release(&job.tree);
    return result;
}
