#include "core/ingest/assemble/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { WRITE_BYTES = 256 << 10 };

void extent_put(struct buffer *out, struct extent extent)
{
    wire_put(out, extent.file);
    wire_put(out, extent.offset);
    wire_put(out, extent.size);
    wire_put(out, extent.checksum);
}

struct extent extent_get(struct wire *in)
{
    struct extent extent = {.file = wire_get(in)};
    extent.offset = wire_get(in);
    extent.size = wire_get(in);
    extent.checksum = wire_get(in);
    return extent;
}

static char *staging_path(const char *staging_dir, uint64_t number)
{
    return string_format("%s/%016" PRIx64 ".rows", staging_dir, number);
}

static int staging_open(struct file *file, const char *staging_dir, uint64_t number, int flags,
                        struct error *err)
{
    char *path = staging_path(staging_dir, number);
    int result = file_open(file, path, flags, err);
    if (result < 0 && errno == ENOENT && flags == O_RDONLY)
        error_set(err, ERROR_DAMAGED, "the staged file %s is missing", path);
    free(path);
    return result;
}

static int write_pending(struct staging_writer *writer, struct error *err)
{
    struct bytes pending = buffer_bytes(&writer->pending);
    writer->pending.size = writer->sealed = 0;
    return file_write(&writer->file, pending, err);
}

static int next_extent(struct staging_writer *writer, struct bytes bytes, struct extent *extent,
                       struct error *err)
{
    if (!writer->number) {
        uint64_t number = unique_number() | 1;
        TRY(staging_open(&writer->file, writer->layout->staging_dir, number,
                         O_WRONLY | O_CREAT | O_EXCL, err));
        writer->number = number;
        writer->size = 0;
    }
    *extent = (struct extent){writer->number, writer->size, bytes.size, hash_bytes(bytes)};
    writer->size += bytes.size;
    return 0;
}

int staging_seal(struct staging_writer *writer, struct extent *extent, struct error *err)
{
    struct bytes all = buffer_bytes(&writer->pending);
    struct bytes fresh = {all.data + writer->sealed, all.size - writer->sealed};
    TRY(next_extent(writer, fresh, extent, err));
    writer->sealed = all.size;
    return all.size >= WRITE_BYTES ? write_pending(writer, err) : 0;
}

int staging_append(struct staging_writer *writer, struct bytes bytes, struct extent *extent,
                   struct error *err)
{
    if (bytes.size < WRITE_BYTES) {
        buffer_append(&writer->pending, bytes.data, bytes.size);
        return staging_seal(writer, extent, err);
    }
    TRY(next_extent(writer, bytes, extent, err));
    TRY(write_pending(writer, err));
    return file_write(&writer->file, bytes, err);
}

int staging_finish(struct staging_writer *writer, struct error *err)
{
    if (!writer->number)
        return 0;
    TRY(write_pending(writer, err));
    if (writer->layout->sync_staging)
        TRY(file_sync(&writer->file, err));
    TRY(file_finish(&writer->file, err));
    writer->number = 0;
    return 0;
}

void staging_abandon(struct staging_writer *writer)
{
    file_close(&writer->file);
    if (writer->number)
        staging_remove(writer->layout->staging_dir, writer->number);
    writer->number = writer->sealed = 0;
    buffer_release(&writer->pending);
}

void staging_remove(const char *staging_dir, uint64_t number)
{
    char *path = staging_path(staging_dir, number);
    unlink(path); /* what is left over goes with the folder */
    free(path);
}

int staging_read(struct staging_reader *reader, const struct extent *extents, size_t count,
                 struct buffer *out, struct error *err)
{
    if (!reader->file.path || reader->number != extents->file) {
        file_close(&reader->file);
        TRY(staging_open(&reader->file, reader->staging_dir, extents->file, O_RDONLY, err));
        reader->number = extents->file;
    }
    size_t size = extents[count - 1].offset + extents[count - 1].size - extents->offset;
    char *data = buffer_reserve(out, size);
    ssize_t got = file_read_at(&reader->file, data, size, extents->offset, err);
    TRY(got);
    bool sound = (size_t)got == size;
    for (size_t i = 0; i < count && sound; data += extents[i++].size)
        sound = hash_bytes((struct bytes){data, extents[i].size}) == extents[i].checksum;
    if (!sound)
        return error_set(err, ERROR_DAMAGED, "the staged file %s is damaged", reader->file.path);
    out->size += size;
    return 0;
}

void staging_reader_close(struct staging_reader *reader)
{
    file_close(&reader->file);
}
