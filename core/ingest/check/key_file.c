/* An entry is the key's size in one byte (or LONG_KEY and four more), the key, and six bytes of
 * position. The version of the findings that refer to a file covers its layout too. */
#include "core/ingest/check/key_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "core/base/memory.h"

enum { RUN_BYTES = 4 << 20, LONG_KEY = 255, POSITION_BYTES = 6, ID_DIGITS = 16 };

struct run_header {
    uint32_t starts[KEY_BUCKETS + 1];
    uint32_t checksums[KEY_BUCKETS];
    uint32_t own_checksum;
};

static uint32_t header_checksum(const struct run_header *header)
{
    return (uint32_t)hash_bytes(
        (struct bytes){(const char *)header, offsetof(struct run_header, own_checksum)});
}

char *key_file_path(const char *folder, uint64_t id)
{
    return string_format("%s/%016" PRIx64 ".keys", folder, id);
}

uint64_t key_file_id(const char *name)
{
    bool fits =
        strspn(name, "0123456789abcdef") == ID_DIGITS && strcmp(name + ID_DIGITS, ".keys") == 0;
    return fits ? strtoull(name, NULL, 16) : 0;
}

static int open_by_id(struct file *file, const char *folder, uint64_t id, int flags,
                      struct error *err)
{
    char *path = key_file_path(folder, id);
    int status = file_open(file, path, flags, err);
    if (status < 0 && errno == ENOENT)
        err->kind = ERROR_DAMAGED;
    free(path);
    return status;
}

static int write_run(struct key_writer *writer, struct error *err)
{
    if (!writer->file.path)
        TRY(open_by_id(&writer->file, writer->folder, writer->id, O_WRONLY | O_CREAT | O_EXCL,
                       err));
    struct run_header header = {0};
    struct buffer run = {0};
    buffer_reserve(&run, sizeof header + writer->bytes - writer->flushed);
    run.size = sizeof header;
    for (size_t i = 0; i < KEY_BUCKETS; i++) {
        struct bytes bucket = buffer_bytes(&writer->buckets[i]);
        header.starts[i + 1] = header.starts[i] + (uint32_t)bucket.size;
        header.checksums[i] = (uint32_t)hash_bytes(bucket);
        buffer_append(&run, bucket.data, bucket.size);
        writer->buckets[i].size = 0;
        /* Repeated or long keys swell one bucket after another. */
        if (bucket.size > RUN_BYTES / KEY_BUCKETS * 2)
            buffer_release(&writer->buckets[i]);
    }
    header.own_checksum = header_checksum(&header);
    memcpy(run.data, &header, sizeof header);
    writer->flushed = writer->bytes;
    int status = file_write(&writer->file, buffer_bytes(&run), err);
    buffer_release(&run);
    return status;
}

int key_writer_add(struct key_writer *writer, struct key_entry entry, struct error *err)
{
    if (!writer->id)
        writer->id = unique_number() | 1;
    uint32_t size = (uint32_t)entry.key.size;
    struct buffer *bucket =
        &writer->buckets[(uint8_t)(hash_bytes(entry.key) >> (56 - 8 * writer->level))];
    char *start = buffer_reserve(bucket, 1 + sizeof size + size + POSITION_BYTES), *at = start;
    *at++ = (char)MIN(size, LONG_KEY);
    if (size >= LONG_KEY)
        at = mempcpy(at, &size, sizeof size);
    at = mempcpy(at, entry.key.data, size);
    at = mempcpy(at, &entry.position, POSITION_BYTES);
    bucket->size += (size_t)(at - start);
    writer->bytes += (size_t)(at - start);
    return writer->bytes - writer->flushed < RUN_BYTES ? 0 : write_run(writer, err);
}

int key_writer_finish(struct key_writer *writer, bool sync, struct error *err)
{
    if (!writer->id)
        return 0;
    if (writer->bytes > writer->flushed)
        TRY(write_run(writer, err));
    writer->id = 0;
    if (sync)
        TRY(file_sync(&writer->file, err));
    return file_finish(&writer->file, err);
}

void key_writer_release(struct key_writer *writer)
{
    file_close(&writer->file);
    for (size_t i = 0; i < KEY_BUCKETS; i++)
        buffer_release(&writer->buckets[i]);
}

int key_reader_open(struct key_reader *reader, const char *folder, uint64_t id, struct error *err)
{
    file_close(&reader->file);
    reader->next_run = reader->run.size = reader->at = 0;
    return open_by_id(&reader->file, folder, id, O_RDONLY, err);
}

static int report_damage(const struct key_reader *reader, struct error *err)
{
    error_set(err, ERROR_DAMAGED, "%s is damaged", reader->file.path);
    return error_hint(err, "run again with --force");
}

/* Returns 1, or 0 at the file's end. */
static int read_run(struct key_reader *reader, struct error *err)
{
    struct run_header header;
    ssize_t got = file_read_at(&reader->file, &header, sizeof header, reader->next_run, err);
    if (got <= 0)
        return (int)got;
    if (got != sizeof header || header.own_checksum != header_checksum(&header))
        return report_damage(reader, err);

    uint32_t start = header.starts[reader->buckets.first];
    size_t size = header.starts[reader->buckets.end] - start;
    reader->run.size = reader->at = 0;
    char *data = buffer_reserve(&reader->run, size);
    TRY(got =
            file_read_at(&reader->file, data, size, reader->next_run + sizeof header + start, err));
    for (unsigned i = reader->buckets.first; i < reader->buckets.end; i++) {
        struct bytes bucket = {data + header.starts[i] - start,
                               header.starts[i + 1] - header.starts[i]};
        if ((size_t)got != size || (uint32_t)hash_bytes(bucket) != header.checksums[i])
            return report_damage(reader, err);
    }
    reader->run.size = size;
    reader->next_run += sizeof header + header.starts[KEY_BUCKETS];
    return 1;
}

int key_reader_next(struct key_reader *reader, struct key_entry *entry, struct error *err)
{
    while (reader->at == reader->run.size) {
        int more = read_run(reader, err);
        if (more <= 0)
            return more;
    }
    const char *at = reader->run.data + reader->at;
    uint32_t size = (uint8_t)*at++;
    if (size == LONG_KEY) {
        memcpy(&size, at, sizeof size);
        at += sizeof size;
    }
    uint32_t low;
    uint16_t high;
    memcpy(&low, at + size, sizeof low);
    memcpy(&high, at + size + sizeof low, sizeof high);
    *entry = (struct key_entry){{at, size}, (uint64_t)high << 32 | low};
    reader->at = (size_t)(at + size + POSITION_BYTES - reader->run.data);
    return 1;
}

void key_reader_release(struct key_reader *reader)
{
    file_close(&reader->file);
    buffer_release(&reader->run);
}
