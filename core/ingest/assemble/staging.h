/* Staging files: written once by one task, and read back by checksummed ranges. */
#pragma once

#include "core/base/file.h"
#include "core/ingest/assemble/layout.h"

/* Stands first in every receipt and in every phase's identity. */
enum { STAGING_VERSION = 1 };

struct extent {
    uint64_t file; /* the number in the file's name */
    uint64_t offset, size;
    uint64_t checksum;
};

void extent_put(struct buffer *out, struct extent extent);
struct extent extent_get(struct wire *in);

/* Set `layout`, and zero the rest. It writes one file after another, each made when needed. */
struct staging_writer {
    const struct table_layout *layout;
    uint64_t number, size;
    struct file file;
    struct buffer pending; /* append to it, and then call staging_seal */
    size_t sealed;         /* how much of `pending` is in extents */
};

/* Makes an extent of what was appended to `pending` since the last one. */
int staging_seal(struct staging_writer *writer, struct extent *extent,
                 struct error *err) MUST_CHECK;

int staging_append(struct staging_writer *writer, struct bytes bytes, struct extent *extent,
                   struct error *err) MUST_CHECK;
/* Completes the current file, if there is one. */
int staging_finish(struct staging_writer *writer, struct error *err) MUST_CHECK;
/* Removes the current file, if there is one, and frees the writer's memory. It stays usable. */
void staging_abandon(struct staging_writer *writer);
void staging_remove(const char *staging_dir, uint64_t number);

/* Set `staging_dir`, and zero the rest. It keeps the last file open, and no other. */
struct staging_reader {
    const char *staging_dir;
    uint64_t number;
    struct file file;
};

/* Appends the bytes of `count` extents that adjoin in one file, with one read. Fails with
 * ERROR_DAMAGED if they are missing or changed. */
int staging_read(struct staging_reader *reader, const struct extent *extents, size_t count,
                 struct buffer *out, struct error *err) MUST_CHECK;
/* Appends an extent to `file`, by way of `pending`, where the last bytes stay for the caller to
 * write. It fails as staging_read does, but may by then have written the damaged bytes. */
int staging_copy(struct staging_reader *reader, struct extent extent, struct buffer *pending,
                 const struct file *file, struct error *err) MUST_CHECK;
void staging_reader_close(struct staging_reader *reader);
