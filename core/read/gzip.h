/* Inflates with ISA-L. */
#pragma once

#include "core/read/stream.h"

/* Every member of a gzip file, each checked against its CRC and length. Messages call it `format`.
 */
struct stream *gzip_stream_create(struct stream *input, const char *format);
