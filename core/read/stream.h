/* Bytes read in order. Streams stack: a decoder borrows the stream below it. */
#pragma once

#include "core/base/file.h"
#include "core/read/file_name.h"

/* What a decoder asks of the stream below at one time. */
enum { STREAM_CHUNK_BYTES = 64 << 10 };

struct stream {
    /* Returns at least one byte, or 0 at the end. Corrupt or truncated input is ERROR_DATA. */
    ssize_t (*read)(struct stream *stream, void *data, size_t size, struct error *err);
    void (*destroy)(struct stream *stream); /* NULL for a stream that is part of something else */
};

/* The bytes of a file from `offset`, which may be moved, up to `size`. */
struct file_stream {
    struct stream stream;
    const struct file *file;
    uint64_t offset, size;
};

struct file_stream file_stream_of(const struct file *file, uint64_t size);
/* Reads to the end, so that every checksum is checked. */
int stream_drain(struct stream *stream, struct error *err) MUST_CHECK;
/* Accepts NULL. */
void stream_destroy(struct stream *stream);
/* Fails with ERROR_DATA: "the `format` data is damaged: `cause`". */
int stream_damaged(struct error *err, const char *format, const char *cause);
