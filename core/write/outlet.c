#include "core/write/outlet.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_BYTES = 64 << 10 };

int outlet_open_stream(struct outlet *outlet, int fd, const char *name, struct error *err)
{
    *outlet = (struct outlet){.file.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)};
    if (outlet->file.fd < 0)
        return error_system(err, "cannot write to %s", name);
    outlet->file.path = string_copy(name);
    return 0;
}

int outlet_open(struct outlet *outlet, const char *path, struct error *err)
{
    if (!path)
        return outlet_open_stream(outlet, STDOUT_FILENO, "standard output", err);
    *outlet = (struct outlet){0};
    struct stat info;
    bool exists = lstat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode))
        return file_open(&outlet->file, path, O_WRONLY | O_CREAT | O_TRUNC, err);
    char *draft = string_format("%s.%016" PRIx64, path, unique_number());
    int result = file_open(&outlet->file, draft, O_WRONLY | O_CREAT | O_EXCL, err);
    free(draft);
    if (result < 0)
        return error_system(err, "cannot write %s", path);
    outlet->final_path = string_copy(path);
    if (exists && fchmod(outlet->file.fd, info.st_mode & 0777) < 0)
        return error_system(err, "cannot keep the permissions of %s", path);
    return 0;
}

int outlet_flush(struct outlet *outlet, struct error *err)
{
    struct bytes pending = buffer_bytes(&outlet->pending);
    outlet->pending.size = 0;
    return file_write(&outlet->file, pending, err);
}

int outlet_drain(struct outlet *outlet, struct error *err)
{
    return outlet->pending.size < WRITE_BYTES ? 0 : outlet_flush(outlet, err);
}

int outlet_finish(struct outlet *outlet, struct error *err)
{
    TRY(outlet_flush(outlet, err));
    char *draft = string_copy(outlet->file.path);
    int result = file_finish(&outlet->file, err);
    if (result == 0 && outlet->final_path && rename(draft, outlet->final_path) < 0)
        result = error_system(err, "cannot write %s", outlet->final_path);
    if (result < 0 && outlet->final_path)
        unlink(draft);
    free(draft);
    return result;
}

void outlet_close(struct outlet *outlet)
{
    if (outlet->final_path && outlet->file.path)
        unlink(outlet->file.path);
    file_close(&outlet->file);
    buffer_release(&outlet->pending);
    free(outlet->final_path);
}
