#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/memory.h"
#include "core/base/spawn.h"
#include "core/base/warden.h"

enum { STREAM_COUNT = PROCESS_CHANNEL_FD + 1, CAPTURE_TICK_MS = 50 };

static void descriptor_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool variable_is_dropped(const char *variable, const struct process_options *options)
{
    static const char *const mpi_prefixes[] = {"PMIX_", "OMPI_", "SLURM_STEP"};
    for (size_t i = 0; !options->keeps_mpi_env && i < COUNT_OF(mpi_prefixes); i++)
        if (strncmp(variable, mpi_prefixes[i], strlen(mpi_prefixes[i])) == 0)
            return true;
    for (const char *const *change = options->env; change && *change; change++) {
        size_t size = strcspn(*change, "=");
        if (strncmp(variable, *change, size) == 0 && variable[size] == '=')
            return true;
    }
    return false;
}

/* Fills `list` with the pointers of the child's environment. */
static char **environment_build(const struct process_options *options, struct buffer *list)
{
    for (char **variable = environ; *variable; variable++)
        if (!variable_is_dropped(*variable, options))
            buffer_append(list, (const void *)variable, sizeof *variable);
    for (const char *const *change = options->env; change && *change; change++)
        if (strchr(*change, '='))
            buffer_append(list, (const void *)change, sizeof *change);
    buffer_append(list, (const void *)&(char *){NULL}, sizeof(char *));
    return (char **)(void *)list->data;
}

/* Finds what the child gets as its descriptor `target`: `stream` itself, or *made, which is to be
 * closed once the child has started. */
static int stream_open(int target, int stream, int *ours, int *made)
{
    if (stream == STREAM_NULL)
        return *made = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (stream != STREAM_PIPE)
        return stream == STREAM_INHERIT ? target : stream;
    int ends[2];
    TRY(target == PROCESS_CHANNEL_FD ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                     : pipe2(ends, O_CLOEXEC));
    *ours = ends[target == STDIN_FILENO];
    return *made = ends[target != STDIN_FILENO];
}

static void streams_close(struct process *child)
{
    descriptor_close(&child->in);
    descriptor_close(&child->out);
    descriptor_close(&child->err);
    descriptor_close(&child->channel);
}

int process_start(struct process *child, const struct process_options *options, struct error *err)
{
    *child = (struct process){
        .in = -1, .out = -1, .err = -1, .channel = -1, .leads_group = !options->shares_group};
    if (options->warden)
        TRY(warden_start(options->warden, err));
    const int streams[STREAM_COUNT] = {options->in, options->out, options->err, STREAM_PIPE};
    int *ours[STREAM_COUNT] = {&child->in, &child->out, &child->err, &child->channel};
    int theirs[STREAM_COUNT] = {-1, -1, -1, -1};
    struct buffer environment = {0};
    struct spawn spawn = {.argv = options->argv,
                          .env = environment_build(options, &environment),
                          .folder = options->folder,
                          .leads_group = child->leads_group,
                          .fd_count = PROCESS_CHANNEL_FD + options->has_channel};
    int number = 0;
    for (int i = 0; number == 0 && i < spawn.fd_count; i++)
        if ((spawn.fds[i] = stream_open(i, streams[i], ours[i], &theirs[i])) < 0)
            number = errno;
    if (number == 0 && (child->pid = spawn_start(&spawn)) < 0)
        number = errno;
    if (number == 0 && (child->warden = options->warden))
        warden_guard(child->warden, child->pid);
    buffer_release(&environment);
    for (int i = 0; i < STREAM_COUNT; i++)
        descriptor_close(&theirs[i]);
    if (number == 0)
        return 0;
    child->pid = 0;
    streams_close(child);
    errno = number;
    error_system(err, "cannot run %s", options->argv[0]);
    if (number != EAGAIN && number != ENOMEM && number != EMFILE && number != ENFILE)
        err->kind = ERROR_FAILED;
    return -1;
}

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static bool process_reap(struct process *child, int flags)
{
    int status = W_EXITCODE(1, 0); /* stands if the status is lost, as when SIGCHLD is ignored */
    struct rusage usage = {0};
    if (TEMP_FAILURE_RETRY(wait4(child->pid, &status, flags, &usage)) == 0)
        return false;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->pid = 0;
    child->exit = (struct process_exit){
        .code = signal ? 128 + signal : WEXITSTATUS(status),
        .signal = signal,
        .cpu_seconds = timeval_seconds(usage.ru_utime) + timeval_seconds(usage.ru_stime),
        .peak_memory_bytes = (uint64_t)usage.ru_maxrss << 10,
    };
    return true;
}

bool process_wait(struct process *child, double seconds)
{
    double deadline = clock_now() + seconds;
    double pause = 20e-6;
    while (child->pid && !process_reap(child, seconds < 0 ? 0 : WNOHANG)) {
        if (clock_now() >= deadline)
            return false;
        clock_sleep(pause);
        pause = MIN(pause * 2, 0.02);
    }
    return true;
}

void process_signal(const struct process *child, int signal)
{
    if (child->pid)
        kill(child->leads_group ? -child->pid : child->pid, signal);
}

void process_release(struct process *child)
{
    process_signal(child, SIGKILL);
    process_wait(child, -1);
    if (child->warden)
        warden_guard(child->warden, 0);
    child->warden = NULL;
    if (child->in != 0 || child->out != 0) /* both are 0 only in a process never started */
        streams_close(child);
}

struct process_sighting process_look_up(pid_t pid)
{
    enum { FIELDS_BEFORE_START = 20 }; /* from the name on */
    if (kill(pid, 0) < 0 && errno == ESRCH)
        return (struct process_sighting){.state = PROCESS_ENDED};
    struct process_sighting seen = {0};
    char *path = string_format("/proc/%d/stat", (int)pid);
    struct buffer text = {0};
    struct error hidden;
    const char *at =
        file_load(path, 4096, &text, &hidden) == 0 ? strrchr(buffer_string(&text), ')') : NULL;
    if (at)
        seen.state = at[2] == 'T' ? PROCESS_STOPPED : at[2] == 'Z' ? PROCESS_ENDED : PROCESS_LIVING;
    for (int i = 0; at && i < FIELDS_BEFORE_START; i++)
        at = strchr(at + 1, ' ');
    seen.started = at ? strtoull(at, NULL, 10) : 0;
    buffer_release(&text);
    free(path);
    return seen;
}

struct short_text process_exit_text(struct process_exit exit)
{
    struct short_text out;
    if (exit.signal)
        snprintf(out.text, sizeof out.text, "was killed by signal %d (%s)", exit.signal,
                 strsignal(exit.signal));
    else
        snprintf(out.text, sizeof out.text, "exited with code %d", exit.code);
    return out;
}

/* Reads once from a stream that is ready, and closes it at its end. */
static void capture_read(struct capture *capture, int *fd, struct buffer *kept)
{
    char *room = buffer_reserve(kept, 64 << 10);
    ssize_t got = TEMP_FAILURE_RETRY(read(*fd, room, kept->capacity - kept->size));
    if (got <= 0) {
        descriptor_close(fd);
        return;
    }
    kept->size += (size_t)got;
    if (capture->limit && kept->size > capture->limit) {
        kept->size = capture->limit;
        capture->truncated = true;
    }
}

/* Returns whether either stream had anything. */
static bool capture_poll(struct capture *capture, struct process *child, int milliseconds)
{
    struct pollfd ready[] = {{child->out, POLLIN, 0}, {child->err, POLLIN, 0}};
    if (TEMP_FAILURE_RETRY(poll(ready, COUNT_OF(ready), milliseconds)) <= 0)
        return false;
    if (ready[0].revents)
        capture_read(capture, &child->out, &capture->out);
    if (ready[1].revents)
        capture_read(capture, &child->err, &capture->err);
    return true;
}

static void capture_collect(struct capture *capture, struct process *child)
{
    double deadline = clock_now() + capture->timeout;
    for (;;) {
        bool has_streams = child->out >= 0 || child->err >= 0;
        if (has_streams)
            capture_poll(capture, child, CAPTURE_TICK_MS);
        if (process_wait(child, has_streams ? 0 : CAPTURE_TICK_MS / 1e3))
            break;
        capture->timed_out = capture->timeout > 0 && clock_now() >= deadline;
        if (capture->timed_out || (capture->stop && atomic_load(capture->stop))) {
            process_signal(child, SIGKILL);
            process_wait(child, -1);
            break;
        }
    }
    /* Takes what the pipes hold, without waiting on children that the program left behind. */
    for (int reads = 0; reads < 32 && capture_poll(capture, child, 0);)
        reads++;
    capture->exit = child->exit;
}

/* A file in memory: unlike a pipe, it cannot block us or raise SIGPIPE. */
static int input_open(struct file *file, struct bytes input, struct error *err)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd < 0)
        return error_system(err, "cannot hold a program's input");
    *file = (struct file){fd, string_copy("a program's input")};
    TRY(file_write(file, input, err));
    lseek(fd, 0, SEEK_SET);
    return 0;
}

int process_capture(const struct process_options *options, struct capture *capture,
                    struct error *err)
{
    capture->out.size = capture->err.size = 0;
    capture->timed_out = capture->truncated = false;
    struct file input = {0};
    int result = capture->input.size ? input_open(&input, capture->input, err) : 0;
    struct process_options piped = *options;
    piped.in = input.path ? input.fd : STREAM_NULL;
    piped.out = piped.err = STREAM_PIPE;
    struct process child;
    if (result == 0)
        result = process_start(&child, &piped, err);
    file_close(&input);
    if (result == 0) {
        capture_collect(capture, &child);
        process_release(&child);
    }
    return result;
}

void capture_release(struct capture *capture)
{
    buffer_release(&capture->out);
    buffer_release(&capture->err);
}
