/* Inflates a zip's member with ISA-L, several times as fast as libarchive would. */
#pragma once

#include "core/read/stream.h"

/* `zip` is at the member's deflated bytes. They are checked against its CRC and inflated size. */
struct stream *zip_member_stream_create(struct file_stream zip, uint64_t size);
