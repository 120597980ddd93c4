/* A phase's progress on stderr: a bar on a terminal, and elsewhere a plain line now and then.
 * A short phase shows nothing. */
#pragma once

#include "core/base/buffer.h"

struct progress_amount {
    uint64_t tasks, bytes;
};

struct progress {
    const char *label;
    struct progress_amount total; /* no bytes if tasks have no weights */
    struct progress_amount done;
    struct progress_amount reused; /* part of `done`, but not of the rate */
    double start, next_show;
    bool is_terminal, is_drawn;
};

/* Leaves the amounts as they are. */
void progress_start(struct progress *progress, double now);
void progress_show(struct progress *progress, size_t workers, double now);
/* Takes the bar off the screen. */
void progress_end(struct progress *progress);

/* Appends "25%, 10 of 40 tasks, 1.2 GiB/s, 12 s left, 8 workers". */
void progress_describe(const struct progress *progress, size_t workers, double now,
                       struct buffer *out);
