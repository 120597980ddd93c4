/* Inflates a zip's member with ISA-L, several times as fast as libarchive would. */
#pragma once

#include "core/read/stream.h"

struct zip_member {
    uint64_t start, end; /* of the deflated bytes, in the zip */
    uint64_t size;       /* inflated */
};

/* Borrows the file. The member is checked against its CRC and size. */
struct stream *zip_member_stream_create(const struct file *zip, struct zip_member member);
