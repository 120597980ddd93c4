/* Windows packs big zip members with Deflate64, which Info-ZIP's unzip reads and libarchive does
 * not. */
#pragma once

#include "core/read/stream.h"

/* Borrows the file and the name. The program starts at the first read. */
struct stream *deflate64_stream_create(const struct file *zip, const char *name, uint64_t size);
