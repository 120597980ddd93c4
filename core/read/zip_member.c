/* A member's deflated bytes, between a made-up header and trailer, are a gzip file. */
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

struct framed_member {
    struct stream stream;
    struct file_stream deflated;
    struct zip_member member;
    struct bytes frame; /* what is left to give of the header or the trailer */
    bool ended;
    uint32_t trailer[2];
};

struct zip_member_stream {
    struct stream stream;
    struct framed_member framed;
    struct stream *gzip;
};

static uint16_t number_at(const char *at)
{
    uint16_t number;
    memcpy(&number, at, sizeof number);
    return number;
}

/* Looks among the `reach` bytes before the member's own. Returns 1 if it is there, and else 0. */
static int find_header(const struct framed_member *self, size_t reach, char *header,
                       struct error *err)
{
    reach = MIN(reach, self->member.start);
    char *before = memory_new(reach + 1, 1);
    int found =
        file_read_at(self->deflated.file, before, reach, self->member.start - reach, err) < 0 ? -1
                                                                                              : 0;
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
static int read_crc(const struct framed_member *self, uint32_t *crc, struct error *err)
{
    char header[HEADER_BYTES], after[8] = {0};
    int found = find_header(self, USUAL_REACH, header, err);
    if (found == 0)
        found = find_header(self, MAX_REACH, header, err);
    if (found <= 0)
        return found < 0 ? -1 : stream_damaged(err, "zip", "a member has no header");
    const char *at = header + CRC_AT;
    if (number_at(header + FLAGS_AT) & FLAG_CRC_FOLLOWS_DATA) {
        TRY(file_read_at(self->deflated.file, after, sizeof after, self->member.end, err));
        at = memcmp(after, "PK\7\10", 4) == 0 ? after + 4 : after;
    }
    memcpy(crc, at, sizeof *crc);
    return 0;
}

static ssize_t framed_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct framed_member *self = (struct framed_member *)stream;
    if (self->frame.size == 0 && !self->ended) {
        ssize_t got = self->deflated.stream.read(&self->deflated.stream, data, size, err);
        if (got != 0)
            return got;
        TRY(read_crc(self, &self->trailer[0], err));
        self->trailer[1] = (uint32_t)self->member.size;
        self->frame = (struct bytes){(const char *)self->trailer, sizeof self->trailer};
        self->ended = true;
    }
    size = MIN(size, self->frame.size);
    memcpy(data, self->frame.data, size);
    self->frame = (struct bytes){self->frame.data + size, self->frame.size - size};
    return (ssize_t)size;
}

static ssize_t member_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct zip_member_stream *self = (struct zip_member_stream *)stream;
    if (!self->gzip)
        self->gzip = gzip_stream_create(&self->framed.stream, "zip");
    return self->gzip->read(self->gzip, data, size, err);
}

static void member_destroy(struct stream *stream)
{
    stream_destroy(((struct zip_member_stream *)stream)->gzip);
    free(stream);
}

struct stream *zip_member_stream_create(const struct file *zip, struct zip_member member)
{
    static const char gzip_header[10] = "\x1f\x8b\x08";
    struct zip_member_stream *self = memory_new(1, sizeof *self);
    self->stream = (struct stream){member_read, member_destroy};
    self->framed = (struct framed_member){.stream = {framed_read, NULL},
                                          .deflated = file_stream_of(zip, member.end),
                                          .member = member,
                                          .frame = {gzip_header, sizeof gzip_header}};
    self->framed.deflated.offset = member.start;
    return &self->stream;
}
