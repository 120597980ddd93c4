#include "core/read/zip_member.h"

#include "core/read/gzip.h"

/* The local header, which stands before the bytes and is followed by a name and extra fields. */
enum {
    HEADER_BYTES = 30,
    FLAGS_AT = 6,
    CRC_AT = 14,
    NAME_SIZE_AT = 26,
    EXTRA_SIZE_AT = 28,
    FLAG_CRC_FOLLOWS_DATA = 8,
    USUAL_REACH = 512,
    MAX_REACH = HEADER_BYTES + 2 * UINT16_MAX,
};

struct zip_member_stream {
    struct stream stream;
    struct file_stream zip;
    uint64_t start, left;
    struct stream *inflater;
};

static uint16_t number_at(const char *at)
{
    uint16_t number;
    memcpy(&number, at, sizeof number);
    return number;
}

/* Looks among the `reach` bytes before the member's own. Returns 1 if it is there, and else 0. */
static int find_header(const struct zip_member_stream *self, size_t reach, char *header,
                       struct error *err)
{
    reach = MIN(reach, self->start);
    char *before = memory_new(reach + 1, 1);
    int found = file_read_at(self->zip.file, before, reach, self->start - reach, err) < 0 ? -1 : 0;
    for (size_t back = HEADER_BYTES; found == 0 && back <= reach; back++) {
        const char *at = before + reach - back;
        found = memcmp(at, "PK\3\4", 4) == 0 &&
                back - HEADER_BYTES ==
                    (size_t)number_at(at + NAME_SIZE_AT) + number_at(at + EXTRA_SIZE_AT);
        if (found)
            memcpy(header, at, HEADER_BYTES);
    }
    free(before);
    return found;
}

/* libarchive has read the CRC, but does not give it out. */
static int read_crc(const struct zip_member_stream *self, uint64_t end, uint32_t *crc,
                    struct error *err)
{
    char header[HEADER_BYTES], after[8] = {0};
    int found = find_header(self, USUAL_REACH, header, err);
    if (found == 0)
        found = find_header(self, MAX_REACH, header, err);
    if (found <= 0)
        return found < 0 ? -1 : stream_damaged(err, "zip", "a member has no header");
    const char *at = header + CRC_AT;
    if (number_at(header + FLAGS_AT) & FLAG_CRC_FOLLOWS_DATA) {
        TRY(file_read_at(self->zip.file, after, sizeof after, end, err));
        at = memcmp(after, "PK\7\10", 4) == 0 ? after + 4 : after;
    }
    memcpy(crc, at, sizeof *crc);
    return 0;
}

static ssize_t member_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct zip_member_stream *self = (struct zip_member_stream *)stream;
    if (!self->inflater)
        self->inflater = deflate_stream_create(&self->zip.stream);
    ssize_t got = self->inflater->read(self->inflater, data, size, err);
    TRY(got);
    if ((uint64_t)got > self->left || (got == 0 && self->left > 0))
        return stream_damaged(err, "zip", "a member's size does not match");
    self->left -= (uint64_t)got;
    if (got > 0)
        return got;
    struct deflate_end end = deflate_stream_end(self->inflater);
    uint32_t crc = 0;
    TRY(read_crc(self, self->zip.offset - end.unused, &crc, err));
    return crc == end.crc ? 0 : stream_damaged(err, "zip", "its checksum does not match");
}

static void member_destroy(struct stream *stream)
{
    stream_destroy(((struct zip_member_stream *)stream)->inflater);
    free(stream);
}

struct stream *zip_member_stream_create(struct file_stream zip, uint64_t size)
{
    struct zip_member_stream *self = memory_new(1, sizeof *self);
    *self = (struct zip_member_stream){{member_read, member_destroy}, zip, zip.offset, size, NULL};
    return &self->stream;
}
