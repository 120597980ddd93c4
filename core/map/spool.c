#include "core/map/spool.h"

#include <fcntl.h>
#include <inttypes.h>

enum { HELD_BYTES = 256 << 10 };

static int spool_file_open(struct file *file, const char *work, uint64_t name, int flags,
                           struct error *err)
{
    char *path = string_format("%s/spool-%016" PRIx64, work, name);
    int result = file_open(file, path, flags, err);
    free(path);
    return result;
}

static int spool_spill(struct spool *spool, struct error *err)
{
    if (!spool->file.path) {
        spool->name = unique_number() | 1;
        TRY(spool_file_open(&spool->file, spool->work, spool->name, O_WRONLY | O_CREAT | O_EXCL,
                            err));
        TRY(folder_sync(spool->work, err));
    }
    TRY(file_write(&spool->file, buffer_bytes(&spool->held), err));
    spool->end += spool->held.size;
    spool->held.size = 0;
    return 0;
}

int spool_add(struct spool *spool, struct bytes bytes, struct error *err)
{
    buffer_append(&spool->held, bytes.data, bytes.size);
    return spool->held.size > HELD_BYTES ? spool_spill(spool, err) : 0;
}

int spool_take(struct spool *spool, struct blob *blob, struct error *err)
{
    if (spool->start == spool->end) {
        *blob = (struct blob){spool->held.size, .data = buffer_bytes(&spool->held).data};
        spool->held.size = 0;
        return 0;
    }
    TRY(spool_spill(spool, err));
    *blob = (struct blob){spool->end - spool->start, .file = spool->name, .offset = spool->start};
    spool->start = spool->end;
    /* The journal must never name bytes that a crash could take away. */
    return file_sync(&spool->file, err);
}

void spool_release(struct spool *spool)
{
    file_close(&spool->file);
    buffer_release(&spool->held);
}

void blob_put(struct buffer *out, struct blob blob)
{
    wire_put(out, blob.size);
    if (!blob.size)
        return;
    wire_put(out, blob.file);
    if (blob.file)
        wire_put(out, blob.offset);
    else
        buffer_append(out, blob.data, blob.size);
}

struct blob blob_get(struct wire *in)
{
    struct blob blob = {wire_get(in), .data = ""};
    if (!blob.size)
        return blob;
    blob.file = wire_get(in);
    if (blob.file)
        blob.offset = wire_get(in);
    else
        blob.data = wire_get_raw(in, blob.size).data;
    return blob;
}

int blob_read(const char *work, struct blob blob, uint64_t from, size_t size, struct buffer *out,
              struct error *err)
{
    if (!blob.file) {
        buffer_append(out, blob.data + from, size);
        return 0;
    }
    struct file file;
    TRY(spool_file_open(&file, work, blob.file, O_RDONLY, err));
    ssize_t got = file_read_at(&file, buffer_reserve(out, size), size, blob.offset + from, err);
    if (got >= 0 && (size_t)got < size)
        got = error_set(err, ERROR_DAMAGED, "%s is cut short", file.path);
    file_close(&file);
    TRY(got);
    out->size += size;
    return 0;
}
