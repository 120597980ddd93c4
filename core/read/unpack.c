#include "core/read/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>

#include "core/read/deflate64.h"
#include "core/read/zip_member.h"

enum { TAR_BLOCK_BYTES = 512, HEADER_CHUNK_BYTES = 4 << 10 };

struct unpacker {
    struct stream stream; /* the current entry's bytes */
    struct archive *archive;
    enum container container;
    const char *format;
    struct stream *input;
    struct file_stream *file;
    locale_t utf8; /* libarchive gives names in the thread's locale */
    bool opened, ended, in_header;
    int64_t fed;
    struct error input_error;
    char chunk[STREAM_CHUNK_BYTES];
};

static la_ssize_t feed(struct archive *archive, void *arg, const void **data)
{
    (void)archive;
    struct unpacker *self = arg;
    size_t size = self->in_header && self->file ? HEADER_CHUNK_BYTES : sizeof self->chunk;
    ssize_t got = self->input->read(self->input, self->chunk, size, &self->input_error);
    self->fed += MAX(got, 0);
    *data = self->chunk;
    return got;
}

static la_int64_t seek(struct archive *archive, void *arg, la_int64_t offset, int whence)
{
    (void)archive;
    struct file_stream *file = ((struct unpacker *)arg)->file;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : file->size;
    if (base + (uint64_t)offset > file->size)
        return ARCHIVE_FATAL;
    file->offset = base + (uint64_t)offset;
    return (la_int64_t)file->offset;
}

static la_int64_t skip(struct archive *archive, void *arg, la_int64_t count)
{
    return seek(archive, arg, count, SEEK_CUR) < 0 ? 0 : count;
}

static int fail(struct unpacker *self, struct error *err)
{
    if (self->input_error.kind != ERROR_NONE) {
        *err = self->input_error;
        return -1;
    }
    const char *cause = archive_error_string(self->archive);
    return stream_damaged(err, self->format, cause ? cause : "it is truncated");
}

/* Returns 1, or 0 at the end. */
static int read_header(struct unpacker *self, struct archive_entry **header, struct error *err)
{
    self->in_header = true;
    int status = self->opened ? ARCHIVE_OK : archive_read_open1(self->archive);
    self->opened = true;
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(self->archive, header);
    self->in_header = false;
    bool sound = status == ARCHIVE_OK || status == ARCHIVE_WARN || status == ARCHIVE_EOF;
    if (!sound || self->input_error.kind != ERROR_NONE)
        return fail(self, err);
    return status != ARCHIVE_EOF;
}

static ssize_t entry_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct unpacker *self = (struct unpacker *)stream;
    ssize_t got = archive_read_data(self->archive, data, size);
    return got < 0 ? fail(self, err) : got;
}

static struct unpacker *create(struct stream *input, struct file_stream *file, const char *format)
{
    struct unpacker *self = memory_new(1, sizeof *self);
    self->stream.read = entry_read;
    self->archive = archive_read_new();
    self->format = format;
    self->input = input;
    self->file = file;
    archive_read_set_callback_data(self->archive, self);
    archive_read_set_read_callback(self->archive, feed);
    if (file) {
        archive_read_set_seek_callback(self->archive, seek);
        archive_read_set_skip_callback(self->archive, skip);
    }
    return self;
}

struct unpacker *unpacker_create(enum container container, struct stream *input,
                                 struct file_stream *file)
{
    struct unpacker *self = create(input, file, container == CONTAINER_ZIP ? "zip" : "tar");
    self->container = container;
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (container == CONTAINER_ZIP) {
        archive_read_support_format_zip_seekable(self->archive);
    } else {
        archive_read_support_format_tar(self->archive);
        archive_read_set_format_option(self->archive, "tar", "read_concatenated_archives", "1");
    }
    return self;
}

void unpacker_destroy(struct unpacker *self)
{
    if (!self)
        return;
    archive_read_free(self->archive);
    if (self->utf8)
        freelocale(self->utf8);
    free(self);
}

/* libarchive takes a tar that was cut between two members for whole. */
static int finish_archive(struct unpacker *self, struct error *err)
{
    self->ended = true;
    if (self->container != CONTAINER_TAR)
        return 0;
    if (archive_filter_bytes(self->archive, 0) - archive_read_header_position(self->archive) <
        TAR_BLOCK_BYTES)
        return stream_damaged(err, self->format, "it is truncated");
    return stream_drain(self->input, err);
}

static int next_entry(struct unpacker *self, struct packed_entry *entry, struct error *err)
{
    struct archive_entry *header = NULL;
    do {
        int found = read_header(self, &header, err);
        if (found <= 0)
            return found < 0 ? -1 : finish_archive(self, err);
    } while (archive_entry_filetype(header) == AE_IFDIR);
    *entry = (struct packed_entry){
        .name = archive_entry_pathname(header),
        .size = (uint64_t)MAX(archive_entry_size(header), 0),
        .link = archive_entry_hardlink(header) || archive_entry_symlink(header),
        .encrypted = archive_entry_is_encrypted(header),
    };
    return entry->name ? 1 : stream_damaged(err, self->format, "a member's name is unreadable");
}

int unpacker_next(struct unpacker *self, struct packed_entry *entry, struct error *err)
{
    if (self->ended)
        return 0;
    locale_t before = uselocale(self->utf8);
    int result = next_entry(self, entry, err);
    uselocale(before);
    return result;
}

struct stream *unpacker_open(struct unpacker *self, const struct packed_entry *entry)
{
    const char *method = self->container == CONTAINER_ZIP ? archive_format_name(self->archive) : "";
    if (strstr(method, "(deflation-64"))
        return deflate64_stream_create(self->file->file, entry->name, entry->size);
    if (!strstr(method, "(deflation)") || entry->size == 0)
        return &self->stream;
    struct file_stream rest = *self->file;
    rest.offset = (uint64_t)archive_filter_bytes(self->archive, 0);
    return zip_member_stream_create(rest, entry->size);
}

/* libarchive stops without a word at bytes that do not start another compressed stream. */
static int finish_decoding(struct unpacker *self, struct error *err)
{
    const void *rest;
    self->ended = true;
    if (feed(self->archive, self, &rest) < 0)
        return fail(self, err);
    if (archive_filter_bytes(self->archive, -1) != self->fed)
        return stream_damaged(err, self->format, "other bytes follow its end");
    return 0;
}

static ssize_t decoded_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct unpacker *self = (struct unpacker *)stream;
    if (!self->opened) {
        struct archive_entry *header;
        int found = read_header(self, &header, err);
        TRY(found);
        if (archive_filter_code(self->archive, 0) == ARCHIVE_FILTER_NONE)
            return stream_damaged(err, self->format, "its header is not valid");
        if (!found)
            return finish_decoding(self, err);
    }
    if (self->ended)
        return 0;
    ssize_t got = entry_read(stream, data, size, err);
    return got == 0 ? finish_decoding(self, err) : got;
}

static void decoded_destroy(struct stream *stream)
{
    unpacker_destroy((struct unpacker *)stream);
}

struct stream *unpack_stream_create(struct stream *input, enum compression compression)
{
    static const struct {
        const char *name;
        int (*support)(struct archive *archive);
    } filters[] = {
        [COMPRESSION_ZSTD] = {"zstd", archive_read_support_filter_zstd},
        [COMPRESSION_BZIP2] = {"bzip2", archive_read_support_filter_bzip2},
        [COMPRESSION_XZ] = {"xz", archive_read_support_filter_xz},
    };
    struct unpacker *self = create(input, NULL, filters[compression].name);
    self->stream = (struct stream){decoded_read, decoded_destroy};
    filters[compression].support(self->archive);
    archive_read_support_format_raw(self->archive);
    archive_read_support_format_empty(self->archive);
    return &self->stream;
}
