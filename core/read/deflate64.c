#include "core/read/deflate64.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/process.h"

struct deflate64_stream {
    struct stream stream;
    const struct file *zip;
    const char *name;
    uint64_t left;
    bool started;
    struct process unzip;
};

/* unzip takes a pattern, and has its own idea of the bytes in a name that is not ASCII. A pattern
 * that matches another member too gives too many bytes, which is caught. */
static void append_pattern(struct buffer *out, const char *name)
{
    for (const char *at = name; *at; at++) {
        if (*at & 0x80 && (at == name || !(at[-1] & 0x80)))
            buffer_append_byte(out, '*');
        else if (!(*at & 0x80))
            buffer_format(out, strchr("*?[]\\-", *at) ? "\\%c" : "%c", *at);
    }
}

static int start(struct deflate64_stream *self, struct error *err)
{
    struct buffer pattern = {0};
    append_pattern(&pattern, self->name);
    /* The archive's own path would be taken for a pattern too. */
    struct process_options options = {
        .argv =
            (const char *[]){"unzip", "-p", "-P", "", "/dev/stdin", buffer_string(&pattern), NULL},
        .env = (const char *[]){"UNZIP", "UNZIPOPT", NULL},
        .in = self->zip->fd,
        .out = STREAM_PIPE,
        .err = STREAM_NULL,
    };
    self->started = process_start(&self->unzip, &options, err) == 0;
    buffer_release(&pattern);
    return self->started ? 0
                         : error_hint(err, "a zip packed with Deflate64 needs Info-ZIP's unzip");
}

static ssize_t deflate64_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct deflate64_stream *self = (struct deflate64_stream *)stream;
    if (!self->started)
        TRY(start(self, err));
    ssize_t got = TEMP_FAILURE_RETRY(read(self->unzip.out, data, size));
    if (got < 0)
        return error_system(err, "cannot read from unzip");
    if ((uint64_t)got > self->left)
        return stream_damaged(err, "zip", "unzip gives more bytes than the member has");
    self->left -= (uint64_t)got;
    if (got > 0)
        return got;
    if (self->unzip.pid)
        process_wait(&self->unzip, -1);
    if (self->unzip.exit.signal)
        return error_set(err, ERROR_SYSTEM, "unzip %s", process_exit_text(self->unzip.exit).text);
    if (self->unzip.exit.code > 1 || self->left > 0) /* 1 is for warnings */
        return stream_damaged(err, "zip", "unzip cannot inflate it");
    return 0;
}

static void deflate64_destroy(struct stream *stream)
{
    process_release(&((struct deflate64_stream *)stream)->unzip);
    free(stream);
}

struct stream *deflate64_stream_create(const struct file *zip, const char *name, uint64_t size)
{
    struct deflate64_stream *self = memory_new(1, sizeof *self);
    *self = (struct deflate64_stream){
        .stream = {deflate64_read, deflate64_destroy}, .zip = zip, .name = name, .left = size};
    return &self->stream;
}
