#include "core/read/stream.h"

static ssize_t file_stream_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct file_stream *self = (struct file_stream *)stream;
    size = MIN(size, self->size - MIN(self->offset, self->size));
    ssize_t got = file_read_at(self->file, data, size, self->offset, err);
    TRY(got);
    if ((size_t)got < size)
        return error_set(err, ERROR_FAILED, "%s shrank while it was being read", self->file->path);
    self->offset += size;
    return got;
}

struct file_stream file_stream_of(const struct file *file, uint64_t size)
{
    return (struct file_stream){{file_stream_read, NULL}, file, 0, size};
}

int stream_drain(struct stream *stream, struct error *err)
{
    char sink[16 << 10];
    ssize_t got;
    do
        got = stream->read(stream, sink, sizeof sink, err);
    while (got > 0);
    return (int)got;
}

void stream_destroy(struct stream *stream)
{
    if (stream && stream->destroy)
        stream->destroy(stream);
}

int stream_damaged(struct error *err, const char *format, const char *cause)
{
    error_set(err, ERROR_DATA, "the %s data is damaged: %s", format, cause);
    return error_hint(err,
                      "copy or download the file again, and check that its extension is right");
}
