/* An append-only file of checksummed frames. A crash can tear its tail, so the file counts as
 * ending before the first frame that fails its check. */
#pragma once

#include "core/base/file.h"

/* The file's first eight bytes. */
struct frame_format {
    char magic[7];
    uint8_t version;
};

/* A frame's bytes lie this far past its offset. */
enum { FRAME_HEADER_BYTES = 16 };

struct frame_visitor {
    void *arg;
    /* `offset` is where the frame starts in the file. */
    int (*visit)(void *arg, struct bytes frame, uint64_t offset, struct error *err);
};

/* A zeroed log is closed. */
struct frame_log {
    struct file file;
    uint64_t size; /* up to the end of the last sound frame */
    struct buffer scratch;
};

/* Visits the sound frames, if there is a visitor. With O_RDWR | O_CREAT in `flags`, it then cuts
 * off the rest, ready for appending. Refuses a newer version; an older one counts as empty. */
int frame_log_open(struct frame_log *log, const char *path, int flags, struct frame_format format,
                   const struct frame_visitor *visitor, struct error *err) MUST_CHECK;
/* Visits the frames that start at the offsets `first` to `last`. */
int frame_log_visit(const struct frame_log *log, uint64_t first, uint64_t last,
                    const struct frame_visitor *visitor, struct error *err) MUST_CHECK;
/* One write. */
int frame_log_append(struct frame_log *log, struct bytes frame, struct error *err) MUST_CHECK;
void frame_log_close(struct frame_log *log);
