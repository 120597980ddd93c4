#include "core/base/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"

/* Until exec, the child borrows the memory of a parent whose other threads go on. So the functions
 * named child_* only make system calls: they allocate nothing and take no lock. */

static void child_reset_signals(void)
{
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (int number = 1; number < NSIG; number++)
        if (number != SIGHUP || hangup.sa_handler != SIG_IGN) /* what nohup chose holds */
            sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* MPI and other libraries open descriptors that would outlast exec. */
static int child_close_on_exec(int first)
{
#ifdef CLOSE_RANGE_CLOEXEC
    if (close_range(first, ~0U, CLOSE_RANGE_CLOEXEC) == 0)
        return 0;
#endif
    /* Before Linux 5.11. This adds a tenth to the cost of starting a small program. */
    int folder = open("/proc/self/fd", O_RDONLY | O_CLOEXEC);
    TRY(folder);
    _Alignas(struct dirent64) char entries[4096];
    long size;
    while ((size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            int fd = (int)strtol(entry->d_name, NULL, 10);
            if (fd >= first)
                fcntl(fd, F_SETFD, FD_CLOEXEC);
            at += entry->d_reclen;
        }
    }
    return (int)size;
}

/* Returns only on failure. */
static int child_exec(const struct spawn *spawn)
{
    if (spawn->leads_group)
        TRY(setpgid(0, 0));
    if (spawn->folder)
        TRY(chdir(spawn->folder));
    for (int i = 0; i < spawn->fd_count; i++) {
        if (spawn->fds[i] == i)
            fcntl(i, F_SETFD, 0); /* fails only for a stream that was closed, as it may stay */
        else
            TRY(dup2(spawn->fds[i], i));
    }
    TRY(child_close_on_exec(spawn->fd_count));
    child_reset_signals();
    return execvpe(spawn->argv[0], (char *const *)spawn->argv, spawn->env);
}

__attribute__((noinline, noreturn)) static void child_main(const struct spawn *spawn, int report)
{
    /* Out of the way of the descriptors that the program is given. */
    int moved = report < spawn->fd_count ? fcntl(report, F_DUPFD_CLOEXEC, spawn->fd_count) : report;
    if (moved >= 0)
        child_exec(spawn);
    int number = errno;
    _exit(write(moved >= 0 ? moved : report, &number, sizeof number) < 0 ? 126 : 127);
}

/* fork would copy the page tables of a worker that holds gigabytes, for every command it runs. */
__attribute__((noinline)) static pid_t child_create(const struct spawn *spawn, int report)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        child_main(spawn, report); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

pid_t spawn_start(const struct spawn *spawn)
{
    int report[2];
    TRY(pipe2(report, O_CLOEXEC));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* our handlers must not run in the child */
    pid_t pid = child_create(spawn, report[1]);
    int number = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(report[1]);
    if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &number, sizeof number)) > 0) {
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
        pid = -1;
    }
    close(report[0]);
    errno = number;
    return pid;
}
