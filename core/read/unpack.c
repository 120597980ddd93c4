#include "core/read/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <pthread.h>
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
    bool opened, ended, in_header;
    int64_t fed;
    struct error input_error;
    char chunk[STREAM_CHUNK_BYTES];
};

static la_ssize_t feed(struct archive *archive, void *arg, const void **data)
{
    (void)archive;
    struct unpacker *unpacker = arg;
    size_t size =
        unpacker->in_header && unpacker->file ? HEADER_CHUNK_BYTES : sizeof unpacker->chunk;
    ssize_t got =
        unpacker->input->read(unpacker->input, unpacker->chunk, size, &unpacker->input_error);
    unpacker->fed += MAX(got, 0);
    *data = unpacker->chunk;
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

static int fail(struct unpacker *unpacker, struct error *err)
{
    if (unpacker->input_error.kind != ERROR_NONE) {
        *err = unpacker->input_error;
        return -1;
    }
    const char *cause = archive_error_string(unpacker->archive);
    return stream_damaged(err, unpacker->format, cause ? cause : "it is truncated");
}

/* Returns 1, or 0 at the end. */
static int read_header(struct unpacker *unpacker, struct archive_entry **header, struct error *err)
{
    unpacker->in_header = true;
    int status = unpacker->opened ? ARCHIVE_OK : archive_read_open1(unpacker->archive);
    unpacker->opened = true;
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(unpacker->archive, header);
    unpacker->in_header = false;
    bool sound = status == ARCHIVE_OK || status == ARCHIVE_WARN || status == ARCHIVE_EOF;
    if (!sound || unpacker->input_error.kind != ERROR_NONE)
        return fail(unpacker, err);
    return status != ARCHIVE_EOF;
}

static ssize_t entry_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct unpacker *unpacker = (struct unpacker *)stream;
    ssize_t got = archive_read_data(unpacker->archive, data, size);
    return got < 0 ? fail(unpacker, err) : got;
}

static struct unpacker *create(struct stream *input, struct file_stream *file)
{
    struct unpacker *unpacker = memory_new(1, sizeof *unpacker);
    unpacker->stream.read = entry_read;
    unpacker->archive = archive_read_new();
    unpacker->input = input;
    unpacker->file = file;
    archive_read_set_callback_data(unpacker->archive, unpacker);
    archive_read_set_read_callback(unpacker->archive, feed);
    if (file) {
        archive_read_set_seek_callback(unpacker->archive, seek);
        archive_read_set_skip_callback(unpacker->archive, skip);
    }
    return unpacker;
}

struct unpacker *unpacker_create(enum container container, struct stream *input,
                                 struct file_stream *file)
{
    struct unpacker *unpacker = create(input, file);
    unpacker->format = container == CONTAINER_ZIP ? "zip" : "tar";
    unpacker->container = container;
    if (container == CONTAINER_ZIP) {
        archive_read_support_format_zip_seekable(unpacker->archive);
    } else {
        archive_read_support_format_tar(unpacker->archive);
        archive_read_set_format_option(unpacker->archive, "tar", "read_concatenated_archives", "1");
    }
    return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    archive_read_free(unpacker->archive);
    free(unpacker);
}

/* libarchive takes a tar that was cut between two members for whole. */
static int finish_archive(struct unpacker *unpacker, struct error *err)
{
    unpacker->ended = true;
    if (unpacker->container != CONTAINER_TAR)
        return 0;
    if (archive_filter_bytes(unpacker->archive, 0) -
            archive_read_header_position(unpacker->archive) <
        TAR_BLOCK_BYTES)
        return stream_damaged(err, unpacker->format, "it is truncated");
    return stream_drain(unpacker->input, err);
}

static int next_entry(struct unpacker *unpacker, struct packed_entry *entry, struct error *err)
{
    struct archive_entry *header = NULL;
    do {
        int found = read_header(unpacker, &header, err);
        if (found <= 0)
            return found < 0 ? -1 : finish_archive(unpacker, err);
    } while (archive_entry_filetype(header) == AE_IFDIR);
    *entry = (struct packed_entry){
        .name = archive_entry_pathname(header),
        .size = (uint64_t)MAX(archive_entry_size(header), 0),
        .link = archive_entry_hardlink(header) || archive_entry_symlink(header),
        .encrypted = archive_entry_is_encrypted(header),
    };
    return entry->name ? 1 : stream_damaged(err, unpacker->format, "a member's name is unreadable");
}

/* libarchive gives names in the thread's locale. Loading one reads files, so all archives share it.
 */
static locale_t utf8_locale;

static void utf8_locale_load(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

int unpacker_next(struct unpacker *unpacker, struct packed_entry *entry, struct error *err)
{
    if (unpacker->ended)
        return 0;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, utf8_locale_load);
    locale_t before = uselocale(utf8_locale);
    int result = next_entry(unpacker, entry, err);
    uselocale(before);
    return result;
}

struct stream *unpacker_open(struct unpacker *unpacker, const struct packed_entry *entry)
{
    const char *method =
        unpacker->container == CONTAINER_ZIP ? archive_format_name(unpacker->archive) : "";
    if (strstr(method, "(deflation-64"))
        return deflate64_stream_create(unpacker->file->file, entry->name, entry->size);
    if (!strstr(method, "(deflation)") || entry->size == 0)
        return &unpacker->stream;
    struct file_stream rest = *unpacker->file;
    rest.offset = (uint64_t)archive_filter_bytes(unpacker->archive, 0);
    return zip_member_stream_create(rest, entry->size);
}

/* libarchive stops without a word at bytes that do not start another compressed stream. */
static int finish_decoding(struct unpacker *unpacker, struct error *err)
{
    const void *rest;
    unpacker->ended = true;
    if (feed(unpacker->archive, unpacker, &rest) < 0)
        return fail(unpacker, err);
    if (archive_filter_bytes(unpacker->archive, -1) != unpacker->fed)
        return stream_damaged(err, unpacker->format, "other bytes follow its end");
    return 0;
}

static ssize_t decoded_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct unpacker *unpacker = (struct unpacker *)stream;
    if (!unpacker->opened) {
        struct archive_entry *header;
        int found = read_header(unpacker, &header, err);
        TRY(found);
        if (archive_filter_code(unpacker->archive, 0) == ARCHIVE_FILTER_NONE)
            return stream_damaged(err, unpacker->format, "its header is not valid");
        if (!found)
            return finish_decoding(unpacker, err);
    }
    if (unpacker->ended)
        return 0;
    ssize_t got = entry_read(stream, data, size, err);
    return got == 0 ? finish_decoding(unpacker, err) : got;
}

static void decoded_destroy(struct stream *stream)
{
    unpacker_destroy((struct unpacker *)stream);
}

struct stream *unpack_stream_create(struct stream *input, enum compression compression)
{
    struct unpacker *unpacker = create(input, NULL);
    unpacker->stream = (struct stream){decoded_read, decoded_destroy};
    if (compression == COMPRESSION_ZSTD) {
        unpacker->format = "zstd";
        archive_read_support_filter_zstd(unpacker->archive);
    } else if (compression == COMPRESSION_BZIP2) {
        unpacker->format = "bzip2";
        archive_read_support_filter_bzip2(unpacker->archive);
    } else {
        unpacker->format = "xz";
        archive_read_support_filter_xz(unpacker->archive);
    }
    archive_read_support_format_raw(unpacker->archive);
    archive_read_support_format_empty(unpacker->archive);
    return &unpacker->stream;
}
