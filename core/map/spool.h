/* Takes in one stream of a slot's tasks, in bounded memory. A short output travels with its task's
 * receipt, and long ones go end to end into one file of the work folder. */
#pragma once

#include "core/base/file.h"
#include "core/base/wire.h"

/* One task's output. */
struct blob {
    uint64_t size;
    const char *data; /* if `file` is 0 */
    uint64_t file, offset;
};

/* Zero it, and set `work`, which is borrowed. */
struct spool {
    const char *work;
    struct buffer held;
    struct file file;
    uint64_t name;       /* of the file */
    uint64_t start, end; /* of what the file has of the current output */
};

int spool_add(struct spool *spool, struct bytes bytes, struct error *err) MUST_CHECK;
/* Ends the current output. The blob is valid until the next spool_add. */
int spool_take(struct spool *spool, struct blob *blob, struct error *err) MUST_CHECK;
void spool_release(struct spool *spool);

void blob_put(struct buffer *out, struct blob blob);
/* Points into the bytes being read. */
struct blob blob_get(struct wire *in);
/* Appends `size` bytes from `from`, which must all lie within the blob. */
int blob_read(const char *work, struct blob blob, uint64_t from, size_t size, struct buffer *out,
              struct error *err) MUST_CHECK;
