#include "core/read/gzip.h"

#include <isa-l/igzip_lib.h>

enum gzip_place { GZIP_IN_HEADER, GZIP_IN_BODY, GZIP_AFTER_MEMBER };

struct gzip_stream {
    struct stream stream;
    struct stream *input;
    bool bare;
    enum gzip_place place;
    struct isal_gzip_header header;
    struct inflate_state state;
    uint8_t chunk[STREAM_CHUNK_BYTES];
};

static int damaged(const struct gzip_stream *self, struct error *err, const char *cause)
{
    return stream_damaged(err, self->bare ? "zip" : "gzip", cause);
}

/* Tops up the input to `wanted` bytes, or to all that are left. */
static int refill(struct gzip_stream *self, size_t wanted, struct error *err)
{
    struct inflate_state *state = &self->state;
    for (ssize_t got = 1; got > 0 && state->avail_in < wanted;) {
        state->next_in = memmove(self->chunk, state->next_in, state->avail_in);
        got = self->input->read(self->input, self->chunk + state->avail_in,
                                sizeof self->chunk - state->avail_in, err);
        TRY(got);
        state->avail_in += (uint32_t)got;
    }
    return 0;
}

static void start_member(struct gzip_stream *self)
{
    isal_inflate_reset(&self->state);
    isal_gzip_header_init(&self->header);
    self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->place = GZIP_IN_HEADER;
}

/* Tape and block tools pad a file with zeros, which gzip itself accepts. */
static void skip_padding(struct gzip_stream *self)
{
    struct inflate_state *state = &self->state;
    for (; state->avail_in > 0 && *state->next_in == 0; state->avail_in--)
        state->next_in++;
    if (state->avail_in > 0)
        start_member(self);
}

static int read_header(struct gzip_stream *self, struct error *err)
{
    int status = isal_read_gzip_header(&self->state, &self->header);
    if (status == ISAL_DECOMP_OK)
        self->place = GZIP_IN_BODY;
    else if (status != ISAL_END_INPUT)
        return damaged(self, err, "a header is not valid");
    return 0;
}

static int read_body(struct gzip_stream *self, struct error *err)
{
    int status = isal_inflate(&self->state);
    if (status != ISAL_DECOMP_OK)
        return damaged(self, err,
                       status == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match"
                                                         : "it cannot be inflated");
    if (self->state.block_state == ISAL_BLOCK_FINISH)
        self->place = GZIP_AFTER_MEMBER;
    return 0;
}

static ssize_t gzip_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct gzip_stream *self = (struct gzip_stream *)stream;
    struct inflate_state *state = &self->state;
    uint32_t room = (uint32_t)MIN(size, UINT32_MAX);
    state->next_out = data;
    state->avail_out = room;
    while (state->avail_out == room) {
        TRY(refill(self, self->place == GZIP_IN_HEADER ? ISAL_DEF_MAX_HDR_SIZE : 1, err));
        bool starved = state->avail_in == 0;
        if (self->place == GZIP_AFTER_MEMBER) {
            if (starved || self->bare)
                return 0;
            skip_padding(self);
            continue;
        }
        TRY(self->place == GZIP_IN_HEADER ? read_header(self, err) : read_body(self, err));
        if (starved && state->avail_out == room && self->place != GZIP_AFTER_MEMBER)
            return damaged(self, err, "it is truncated");
    }
    return room - state->avail_out;
}

static void gzip_destroy(struct stream *stream)
{
    free(stream);
}

static struct gzip_stream *create(struct stream *input, bool bare)
{
    struct gzip_stream *self = memory_resize(NULL, 1, sizeof *self);
    self->stream = (struct stream){gzip_read, gzip_destroy};
    self->input = input;
    self->bare = bare;
    isal_inflate_init(&self->state);
    self->state.next_in = self->chunk;
    return self;
}

struct stream *gzip_stream_create(struct stream *input)
{
    struct gzip_stream *self = create(input, false);
    start_member(self);
    return &self->stream;
}

struct stream *deflate_stream_create(struct stream *input)
{
    struct gzip_stream *self = create(input, true);
    self->state.crc_flag = ISAL_GZIP_NO_HDR;
    self->place = GZIP_IN_BODY;
    return &self->stream;
}

struct deflate_end deflate_stream_end(const struct stream *stream)
{
    const struct inflate_state *state = &((const struct gzip_stream *)stream)->state;
    return (struct deflate_end){state->crc, state->avail_in + (size_t)state->read_in_length / 8};
}
