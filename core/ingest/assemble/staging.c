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

static int fail_as_damaged(const struct staging_reader *reader, struct error *err)
{
    return error_set(err, ERROR_DAMAGED, "the staged file %s is damaged", reader->file.path);
}

/* Checks only that the bytes are there. */
static int read_range(struct staging_reader *reader, struct extent range, char *data,
                      struct error *err)
{
    if (!reader->file.path || reader->number != range.file) {
        file_close(&reader->file);
        TRY(staging_open(&reader->file, reader->staging_dir, range.file, O_RDONLY, err));
        reader->number = range.file;
    }
    ssize_t got = file_read_at(&reader->file, data, range.size, range.offset, err);
    TRY(got);
    return (size_t)got == range.size ? 0 : fail_as_damaged(reader, err);
}

int staging_read(struct staging_reader *reader, const struct extent *extents, size_t count,
                 struct buffer *out, struct error *err)
{
    struct extent all = *extents;
    all.size = extents[count - 1].offset + extents[count - 1].size - all.offset;
    char *data = buffer_reserve(out, all.size);
    TRY(read_range(reader, all, data, err));
    for (size_t i = 0; i < count; data += extents[i++].size)
        if (hash_bytes((struct bytes){data, extents[i].size}) != extents[i].checksum)
            return fail_as_damaged(reader, err);
    out->size += all.size;
    return 0;
}

/* In steps that stay in the cache between being read, hashed and written. */
static int copy_steps(struct staging_reader *reader, struct extent rest, struct hasher *hasher,
                      struct buffer *pending, const struct file *file, struct error *err)
{
    while (rest.size) {
        if (pending->size >= WRITE_BYTES) {
            TRY(file_write(file, buffer_bytes(pending), err));
            pending->size = 0;
        }
        struct extent step = rest;
        step.size = MIN(rest.size, WRITE_BYTES - pending->size);
        char *data = buffer_reserve(pending, step.size);
        TRY(read_range(reader, step, data, err));
        hasher_add(hasher, (struct bytes){data, step.size});
        pending->size += step.size;
        rest.offset += step.size;
        rest.size -= step.size;
    }
    return 0;
}

int staging_copy(struct staging_reader *reader, struct extent extent, struct buffer *pending,
                 const struct file *file, struct error *err)
{
    struct hasher *hasher = hasher_create();
    int result = copy_steps(reader, extent, hasher, pending, file, err);
    uint64_t checksum = hasher_finish(hasher);
    TRY(result);
    return checksum == extent.checksum ? 0 : fail_as_damaged(reader, err);
}

void staging_reader_close(struct staging_reader *reader)
{
    file_close(&reader->file);
}
