/* Inflates with ISA-L. */
#pragma once

#include "core/read/stream.h"

/* Every member of a gzip file, each checked against its CRC and length.
 */
struct stream *gzip_stream_create(struct stream *input);

/* Bare deflated bytes, as in a zip. The stream finds their end itself, and checks nothing. */
struct stream *deflate_stream_create(struct stream *input);

struct deflate_end {
    uint32_t crc;  /* of the inflated bytes */
    size_t unused; /* bytes taken from the input that lie past the end */
};

/* For a deflate stream that has been read to its end. */
struct deflate_end deflate_stream_end(const struct stream *stream);
