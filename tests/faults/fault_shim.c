/* Preloaded into fairway, this makes the Nth call that changes the file system go wrong.
 *
 *   FAULT_AT      N, from 1
 *   FAULT_CALLS   which of write, sync, link, rename, mkdir and remove count; by default all
 *   FAULT_PATH    count only calls on a path that holds this text
 *   FAULT_SPARE   count none on a path that holds this text
 *   FAULT_KIND    kill; stop, until SIGCONT; fail, with EIO; full: ENOSPC from then on;
 *                 or slow: each call from then on takes a second, while FAULT_BRAKE exists
 *   FAULT_BRAKE   a file's path
 *   FAULT_REFUSE  "exchange", "link" or both: act as a file system that lacks them
 *
 * It says "fault injected" on stderr when it strikes. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_long calls;

static bool mentions(const char *variable, const char *word)
{
    const char *value = getenv(variable);
    return value && strstr(value, word);
}

static bool counts(const char *call, const char *path)
{
    const char *wanted = getenv("FAULT_PATH");
    const char *spared = getenv("FAULT_SPARE");
    return (!getenv("FAULT_CALLS") || mentions("FAULT_CALLS", call)) &&
           (!wanted || strstr(path, wanted)) && (!spared || !strstr(path, spared));
}

static void linger(void)
{
    const char *brake = getenv("FAULT_BRAKE");
    for (int i = 0; brake && i < 100 && access(brake, F_OK) == 0; i++)
        usleep(10000);
}

/* Returns whether the call must fail, with errno set. */
static bool strikes(const char *call, const char *path, bool needs_space)
{
    const char *at = getenv("FAULT_AT");
    if (!at || !counts(call, path))
        return false;
    long past = ++calls - strtol(at, NULL, 10);
    if (past == 0)
        fprintf(stderr, "fault injected: %s %s\n", call, path);
    if (past == 0 && mentions("FAULT_KIND", "kill"))
        kill(getpid(), SIGKILL);
    if (past == 0 && mentions("FAULT_KIND", "stop"))
        raise(SIGSTOP);
    if (past >= 0 && mentions("FAULT_KIND", "slow"))
        linger();
    bool is_full = past >= 0 && needs_space && mentions("FAULT_KIND", "full");
    if (!is_full && (past != 0 || !mentions("FAULT_KIND", "fail")))
        return false;
    errno = is_full ? ENOSPC : EIO;
    return true;
}

static bool strikes_open_file(const char *call, int fd)
{
    char name[64], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return readlink(name, path, sizeof path - 1) > 0 && *path == '/' && strikes(call, path, true);
}

static bool refuses(const char *feature, int error)
{
    if (mentions("FAULT_REFUSE", feature))
        errno = error;
    return mentions("FAULT_REFUSE", feature);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
ssize_t write(int fd, const void *data, size_t size)
{
    return strikes_open_file("write", fd) ? -1 : REAL(write)(fd, data, size);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return strikes_open_file("write", fd) ? -1 : REAL(pwrite)(fd, data, size, offset);
}

/* A killed process loses nothing from the page cache, so a real sync would only cost time. */
int fsync(int fd)
{
    return strikes_open_file("sync", fd) ? -1 : 0;
}

int link(const char *from, const char *to)
{
    return refuses("link", EPERM) || strikes("link", to, true) ? -1 : REAL(link)(from, to);
}

int symlink(const char *target, const char *path)
{
    return strikes("link", path, true) ? -1 : REAL(symlink)(target, path);
}

int rename(const char *from, const char *to)
{
    return strikes("rename", to, true) ? -1 : REAL(rename)(from, to);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    if (refuses("exchange", EINVAL) || strikes("rename", to, true))
        return -1;
    return REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) < 0 && strikes("mkdir", path, true) ? -1 : REAL(mkdir)(path, mode);
}

int unlink(const char *path)
{
    return access(path, F_OK) == 0 && strikes("remove", path, false) ? -1 : REAL(unlink)(path);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
