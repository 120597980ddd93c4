/* A shell that kills a child's process group if this process dies first, however that happens. It
 * guards one child at a time: name it in the child's process_options. */
#pragma once

#include "core/base/process.h"

/* A zeroed one is ready for use. */
struct warden {
    struct process shell;
    int note; /* a file in memory, from which the shell learns the group */
};

/* Does nothing if it has been started. */
int warden_start(struct warden *warden, struct error *err) MUST_CHECK;
/* With 0, it guards nothing. */
void warden_guard(const struct warden *warden, pid_t group);
void warden_release(struct warden *warden);
