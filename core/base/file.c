#include "core/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int file_open(struct file *file, const char *path, int flags, struct error *err)
{
    int fd = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666));
    *file = (struct file){fd, NULL};
    if (fd < 0)
        return error_system(err, "cannot %s %s", flags & O_CREAT ? "create" : "open", path);
    file->path = string_copy(path);
    return 0;
}

ssize_t file_read_at(const struct file *file, void *data, size_t size, uint64_t offset,
                     struct error *err)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(file->fd, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return error_system(err, "cannot read %s", file->path);
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

int file_write(const struct file *file, struct bytes bytes, struct error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(file->fd, bytes.data + done, bytes.size - done));
        if (put < 0)
            return error_system(err, "cannot write %s", file->path);
        done += (size_t)put;
    }
    return 0;
}

int file_sync(const struct file *file, struct error *err)
{
    /* EINVAL: the file system has no way to sync this kind of file. */
    if (TEMP_FAILURE_RETRY(fsync(file->fd)) < 0 && errno != EINVAL)
        return error_system(err, "cannot sync %s", file->path);
    return 0;
}

int file_finish(struct file *file, struct error *err)
{
    int result = 0;
    if (close(file->fd) < 0 && errno != EINTR)
        result = error_system(err, "cannot write %s", file->path);
    free(file->path);
    file->path = NULL;
    return result;
}

void file_close(struct file *file)
{
    int number = errno;
    if (file->path)
        close(file->fd);
    free(file->path);
    file->path = NULL;
    errno = number;
}

static int read_to_end(const struct file *file, size_t limit, struct buffer *out, struct error *err)
{
    for (size_t start = out->size; out->size - start <= limit;) {
        char *room = buffer_reserve(out, 16 << 10);
        ssize_t got = TEMP_FAILURE_RETRY(read(file->fd, room, out->capacity - out->size));
        if (got <= 0)
            return got < 0 ? error_system(err, "cannot read %s", file->path) : 0;
        out->size += (size_t)got;
    }
    errno = EFBIG;
    return error_set(err, ERROR_FAILED, "%s is larger than the limit of %zu bytes", file->path,
                     limit);
}

int file_load(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    struct file file;
    TRY(file_open(&file, path, O_RDONLY, err));
    int result = read_to_end(&file, limit, out, err);
    file_close(&file);
    return result;
}

int file_replace(const char *path, struct bytes bytes, bool durable, struct error *err)
{
    int result = -1;
    char *draft = string_format("%s.%016" PRIx64 ".tmp", path, unique_number());
    char *parent = path_parent(path);
    struct file file;
    if (file_open(&file, draft, O_WRONLY | O_CREAT | O_EXCL, err) < 0 ||
        file_write(&file, bytes, err) < 0 || (durable && file_sync(&file, err) < 0) ||
        file_finish(&file, err) < 0)
        goto done;
    if (rename(draft, path) < 0) {
        error_system(err, "cannot replace %s", path);
        goto done;
    }
    result = durable ? folder_sync(parent, err) : 0;
done:
    file_close(&file);
    if (result < 0)
        unlink(draft);
    free(parent);
    free(draft);
    return result;
}

int folder_create(const char *path, struct error *err)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !strchr(path, '/'))
        return error_system(err, "cannot create the folder %s", path);
    char *parent = path_parent(path);
    int result = folder_create(parent, err);
    free(parent);
    if (result == 0 && mkdir(path, 0777) < 0 && errno != EEXIST)
        return error_system(err, "cannot create the folder %s", path);
    return result;
}

int folder_sync(const char *path, struct error *err)
{
    struct file folder;
    TRY(file_open(&folder, path, O_RDONLY | O_DIRECTORY, err));
    int result = file_sync(&folder, err);
    file_close(&folder);
    return result;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

int folder_remove(const char *path, struct error *err)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        return error_system(err, "cannot remove %s", path);
    return 0;
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return string_copy(".");
    return string_format("%.*s", (int)MAX(slash - path, 1), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}

const char *path_relative(struct arena *arena, const char *folder, const char *path)
{
    char *common = string_copy(strcmp(folder, "/") == 0 ? "" : folder);
    const char *ascent = "";
    for (; path_within(path, common) == path; *strrchr(common, '/') = '\0')
        ascent = arena_format(arena, "../%s", ascent);
    const char *way = arena_format(arena, "%s%s", ascent, path_within(path, common));
    free(common);
    return way;
}

uint64_t unique_number(void)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        number = (uint64_t)getpid() << 40 ^ (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
    }
    return number;
}
