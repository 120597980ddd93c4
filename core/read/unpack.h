/* Zip and tar archives, and the compressions other than gzip, through libarchive. */
#pragma once

#include "core/read/stream.h"

/* Decodes zstd, bzip2 or xz. */
struct stream *unpack_stream_create(struct stream *input, enum compression compression);

struct unpacker;

struct packed_entry {
    const char *name;
    uint64_t size;
    bool link; /* it stands for another file, and has no bytes of its own */
    bool encrypted;
};

/* `file` is `input` itself where that is a file, and else NULL. A zip needs one. */
struct unpacker *unpacker_create(enum container container, struct stream *input,
                                 struct file_stream *file);
void unpacker_destroy(struct unpacker *unpacker);
/* Moves to the next entry that is not a folder, which is valid until the next call. Returns 1, or
 * 0 at the end. */
int unpacker_next(struct unpacker *unpacker, struct packed_entry *entry,
                  struct error *err) MUST_CHECK;
/* The entry's bytes. Destroy the stream before the next entry. */
struct stream *unpacker_open(struct unpacker *unpacker, const struct packed_entry *entry);
