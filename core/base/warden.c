#include "core/base/warden.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Its channel closes only when this process dies. */
static const char script[] = "trap '' HUP INT TERM USR1; read _ <&3; read group; "
                             "[ $group -gt 1 ] && kill -s KILL -- -$group";

int warden_start(struct warden *warden, struct error *err)
{
    if (warden->shell.pid)
        return 0;
    if ((warden->note = memfd_create("group", MFD_CLOEXEC)) < 0)
        return error_system(err, "cannot keep track of child processes");
    struct process_options options = {
        .argv = (const char *[]){"/bin/sh", "-c", script, "fairway-warden", NULL},
        .in = warden->note,
        .out = STREAM_NULL,
        .err = STREAM_NULL,
        .has_channel = true};
    int result = process_start(&warden->shell, &options, err);
    if (result < 0)
        close(warden->note);
    return result;
}

void warden_guard(const struct warden *warden, pid_t group)
{
    char line[16];
    int size = snprintf(line, sizeof line, "%d\n", (int)group);
    if (pwrite(warden->note, line, (size_t)size, 0) < 0)
        message_print("a task may outlive its worker, since there is no memory to note it in");
}

void warden_release(struct warden *warden)
{
    if (!warden->shell.pid)
        return;
    process_release(&warden->shell);
    close(warden->note);
}
