#include "core/map/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/clock.h"

#define TICK_SECONDS 0.05
/* Between SIGTERM and SIGKILL: launchers such as mpirun need it to end their own groups. */
#define GRACE_SECONDS 1.0

void child_init(struct child *child, const char *work, const atomic_bool *stop)
{
    *child =
        (struct child){.out.work = work, .err.work = work, .stop = stop, .is_foreground = !work};
}

int child_start(struct child *child, struct process_options options, struct error *err)
{
    if (child->is_foreground) {
        options.shares_group = true;
        return process_start(&child->process, &options, err);
    }
    options.warden = &child->warden;
    options.in = STREAM_NULL;
    options.out = options.err = STREAM_PIPE;
    TRY(process_start(&child->process, &options, err));
    child->group = child->process.pid;
    return 0;
}

static void child_forget(struct child *child)
{
    process_release(&child->process);
    child->group = 0;
}

static void group_signal(const struct child *child, int signal)
{
    if (child->group)
        kill(-child->group, signal);
}

static int stream_read(int *fd, struct spool *spool, struct error *err)
{
    char bytes[64 << 10];
    ssize_t got = TEMP_FAILURE_RETRY(read(*fd, bytes, sizeof bytes));
    if (got > 0)
        return spool_add(spool, (struct bytes){bytes, (size_t)got}, err);
    close(*fd);
    *fd = -1;
    return 0;
}

/* Returns how many of the child's descriptors were ready. */
static int streams_poll(struct child *child, double seconds, bool *has_spoken, struct error *err)
{
    struct process *process = &child->process;
    /* The channel is looked at first, so what was printed before a reply is seen with it. */
    struct pollfd ready[] = {{has_spoken ? process->channel : -1, POLLIN, 0},
                             {process->out, POLLIN, 0},
                             {process->err, POLLIN, 0}};
    int count = poll(ready, COUNT_OF(ready), (int)(seconds * 1e3));
    if (count <= 0)
        return 0;
    if (has_spoken)
        *has_spoken = ready[0].revents;
    if (ready[1].revents)
        TRY(stream_read(&process->out, &child->out, err));
    if (ready[2].revents)
        TRY(stream_read(&process->err, &child->err, err));
    return count;
}

static bool has_streams(const struct child *child)
{
    return child->process.out >= 0 || child->process.err >= 0;
}

/* Spools output until the child exits or the time is up. */
static int exit_await(struct child *child, double seconds, struct error *err)
{
    for (double end = clock_now() + seconds;
         !process_wait(&child->process, has_streams(child) ? 0 : TICK_SECONDS) &&
         clock_now() < end;)
        if (has_streams(child))
            TRY(streams_poll(child, TICK_SECONDS, NULL, err));
    return 0;
}

/* Ends whatever is left of the group, and takes the last of its output. */
static int group_end(struct child *child, struct error *err)
{
    enum { LAST_READS = 32 };
    group_signal(child, SIGTERM);
    int result = exit_await(child, GRACE_SECONDS, err);
    group_signal(child, SIGKILL);
    for (int reads = 0; result >= 0 && reads < LAST_READS; reads++)
        if ((result = streams_poll(child, 0, NULL, err)) == 0)
            break;
    child_forget(child);
    return result < 0 ? -1 : 0;
}

int child_await(struct child *child, double deadline, struct error *err)
{
    struct process *process = &child->process;
    for (;;) {
        bool has_spoken = false;
        if (process->channel >= 0 || has_streams(child)) {
            int ready = streams_poll(child, TICK_SECONDS, &has_spoken, err);
            TRY(ready);
            if (has_spoken)
                return CHILD_SPOKE;
            /* A process that it forked may keep the channel of a dead child open. */
            if (!ready && process->channel >= 0 && process_wait(process, 0))
                return group_end(child, err) < 0 ? -1 : CHILD_ENDED;
        } else if (process_wait(process, TICK_SECONDS)) {
            child_forget(child);
            return CHILD_ENDED;
        }
        if (child->stop && atomic_load(child->stop))
            return group_end(child, err) < 0 ? -1 : error_set(err, ERROR_INTERRUPTED, "stopped");
        if (clock_now() >= deadline)
            return group_end(child, err) < 0 ? -1 : CHILD_LATE;
    }
}

int child_dismiss(struct child *child, double seconds, struct error *err)
{
    close(child->process.channel);
    child->process.channel = -1;
    TRY(exit_await(child, seconds, err));
    return group_end(child, err);
}

void child_release(struct child *child)
{
    group_signal(child, SIGKILL);
    child_forget(child);
    warden_release(&child->warden);
    spool_release(&child->out);
    spool_release(&child->err);
}
