/* What process.h needs of posix_spawn, whose ways to change folder and to close descriptors are
 * newer than the glibc 2.28 of many clusters. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct spawn {
    const char *const *argv; /* argv[0] is looked up in our PATH */
    char *const *env;
    const char *folder; /* or NULL */
    bool leads_group;
    int fds[4], fd_count; /* ours that become its 0, 1, ...; it gets no others */
};

/* Returns the child's id once the program runs, or -1 with errno set. */
pid_t spawn_start(const struct spawn *spawn);
