/* Inflates with ISA-L. */
#pragma once

#include "core/read/stream.h"

/* Every member of a gzip file, each checked against its CRC and length. */
struct stream *gzip_stream_create(struct stream *input);
