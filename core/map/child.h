/* A slot's child processes, one at a time. Each leads a process group, which is ended as a whole:
 * when it runs too long, and by a warden if this process dies. */
#pragma once

#include "core/base/warden.h"
#include "core/map/spool.h"

struct child {
    struct process process;
    pid_t group; /* 0 when no child runs */
    struct spool out, err;
    const atomic_bool *stop; /* optional */
    bool is_foreground;      /* it has our terminal and process group, and nothing is captured */
    struct warden warden;
};

/* Borrows its arguments. Long outputs go into the folder `work`; if that is NULL, children run in
 * the foreground. */
void child_init(struct child *child, const char *work, const atomic_bool *stop);
/* Kills a child that still runs. */
void child_release(struct child *child);

/* Sets the streams of `options` itself. Fails as process_start does. */
int child_start(struct child *child, struct process_options options, struct error *err) MUST_CHECK;

enum child_event {
    CHILD_SPOKE, /* its channel can be read; what it printed before is in the spools */
    CHILD_ENDED, /* see process.exit */
    CHILD_LATE,  /* it was ended at the deadline */
};

/* Spools output until one of the above, or fails with ERROR_INTERRUPTED. `deadline` is by
 * clock_now, and may be infinite. As in a pipeline, a child without a channel has not ended
 * while others hold its streams. */
int child_await(struct child *child, double deadline, struct error *err) MUST_CHECK;
/* Closes the channel. A child that then takes over `seconds` to exit is killed. */
int child_dismiss(struct child *child, double seconds, struct error *err) MUST_CHECK;
