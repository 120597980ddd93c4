/* Files and folders. Every call retries EINTR and short transfers, and names the path on failure
 * (errno is kept). Descriptors are close-on-exec. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/memory.h"

/* An open file that knows its name. A zeroed one is closed. */
struct file {
    int fd;
    char *path; /* NULL when closed */
};

/* `flags` are open(2)'s. New files get mode 0666, less the umask or under the default ACL. */
int file_open(struct file *file, const char *path, int flags, struct error *err) MUST_CHECK;
/* Returns the bytes read, which are fewer than `size` only at the end of the file. */
ssize_t file_read_at(const struct file *file, void *data, size_t size, uint64_t offset,
                     struct error *err) MUST_CHECK;
int file_write(const struct file *file, struct bytes bytes, struct error *err) MUST_CHECK;
int file_sync(const struct file *file, struct error *err) MUST_CHECK;
/* Closes a file that was written: network file systems report write errors here. */
int file_finish(struct file *file, struct error *err) MUST_CHECK;
/* Closes without checking. Accepts a closed file. */
void file_close(struct file *file);

/* Appends a whole file, or a pipe up to its end, to `out`. Refuses more than `limit` bytes. */
int file_load(const char *path, size_t limit, struct buffer *out, struct error *err) MUST_CHECK;
/* Replaces `path` by renaming, so readers see the old or the new. `durable` also syncs it. */
int file_replace(const char *path, struct bytes bytes, bool durable, struct error *err) MUST_CHECK;

/* Creates the folder and any missing parents. */
int folder_create(const char *path, struct error *err) MUST_CHECK;
int folder_sync(const char *path, struct error *err) MUST_CHECK;
/* Removes a file or a whole tree, following no links. A missing path is not an error. */
int folder_remove(const char *path, struct error *err) MUST_CHECK;

/* The folder that holds `path`. The caller frees it. */
char *path_parent(const char *path);
/* The part after the last slash. */
const char *path_name(const char *path);
/* `path` without the leading `folder` and slash, where it lies below that folder. */
const char *path_within(const char *path, const char *folder);
/* The way from `folder` to `path`, with ".." where needed. Both are absolute and have no links. */
const char *path_relative(struct arena *arena, const char *folder, const char *path);
/* A number for naming a file that no other process, on any host, will pick. */
uint64_t unique_number(void);
