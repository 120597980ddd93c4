#include "core/base/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/message.h"
#include "core/base/process.h"

enum { BEAT_SECONDS = 1, DEAD_AFTER_SECONDS = 20, ATTEMPTS = 4 };

/* A claim's name is MACHINE-PID-STARTED-RUN-UNIQUE@HOST, with the numbers in hexadecimal. The file
 * may hold the run's id, which is only for messages. */
enum { MACHINE, PID, STARTED, RUN, UNIQUE, CLAIM_NUMBERS };

struct claim {
    uint64_t numbers[CLAIM_NUMBERS];
    const char *host;
};

struct lock {
    const char *what, *run;
    char *folder, *path;
    struct claim claim;
    pthread_t heart;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    bool is_beating, is_released;
};

/* The same for two processes only if a process id means the same to both. */
static uint64_t machine_identity(const char *host)
{
    struct buffer facts = {0};
    struct error ignored;
    struct stat space;
    if (file_load("/proc/sys/kernel/random/boot_id", 64, &facts, &ignored) < 0 ||
        stat("/proc/self/ns/pid", &space) < 0)
        space.st_ino = unique_number();
    buffer_format(&facts, "%ju %s", (uintmax_t)space.st_ino, host);
    uint64_t identity = hash_bytes(buffer_bytes(&facts));
    buffer_release(&facts);
    return identity;
}

static bool process_lives(const struct claim *claim)
{
    struct process_sighting seen = process_look_up((pid_t)claim->numbers[PID]);
    return seen.state != PROCESS_ENDED &&
           (!seen.started || seen.started == claim->numbers[STARTED]);
}

static bool claim_parse(const char *name, struct claim *claim)
{
    for (int i = 0; i < CLAIM_NUMBERS; i++) {
        char *end;
        claim->numbers[i] = strtoull(name, &end, 16);
        if (end == name || *end != (i == UNIQUE ? '@' : '-'))
            return false;
        name = end + 1;
    }
    claim->host = name;
    return true;
}

/* In seconds; negative if the claim is gone. Opening it makes NFS ask the server afresh. */
static double claim_touched(const char *path)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? stat(path, &info) : fstat(fd, &info);
    if (fd >= 0)
        close(fd);
    return result < 0 ? -1 : (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9;
}

/* Both times come from the file system, so the hosts' clocks need not agree. */
static bool claim_beats(const struct lock *lock, const char *path, const char *host)
{
    const double pause = 0.1;
    double touched = claim_touched(path);
    double age = MAX(claim_touched(lock->path) - touched, 0);
    for (int i = 0; age + i * pause < DEAD_AFTER_SECONDS; i++) {
        if (i == (int)(2 * BEAT_SECONDS / pause))
            message_print("%s is locked from %s, which is silent; taking over in %.0f s",
                          lock->what, host, DEAD_AFTER_SECONDS - age - i * pause);
        clock_sleep(pause);
        double now = claim_touched(path);
        if (now != touched)
            return now >= 0;
    }
    return false;
}

static bool claim_lives(const struct lock *lock, const struct claim *claim, const char *path)
{
    if (claim->numbers[MACHINE] == lock->claim.numbers[MACHINE])
        return process_lives(claim);
    return claim->numbers[RUN] != lock->claim.numbers[RUN] && claim_beats(lock, path, claim->host);
}

/* Without the holder's id, `wait` and `cancel` would take the latest run: the one refused. */
static int refuse(const struct lock *lock, const struct claim *claim, const char *path,
                  struct error *err)
{
    struct buffer id = {0};
    struct error unreadable;
    bool has_id = file_load(path, NAME_MAX, &id, &unreadable) == 0 && id.size;
    const char *run = has_id ? buffer_string(&id) : "RUN";
    error_set(err, ERROR_FAILED, "%s is locked by another run (process %" PRIu64 " on %s)",
              lock->what, claim->numbers[PID], claim->host);
    error_hint(err, "follow it with `fairway wait %s`, or stop it with `fairway cancel %s`", run,
               run);
    buffer_release(&id);
    return -1;
}

static int overrule_claim(const struct lock *lock, const char *name, struct error *err)
{
    struct claim claim;
    if (strcmp(name, path_name(lock->path)) == 0 || !claim_parse(name, &claim))
        return 0;
    char *path = string_format("%s/%s", lock->folder, name);
    int result = 0;
    if (claim_lives(lock, &claim, path)) {
        result = refuse(lock, &claim, path, err);
    } else if (unlink(path) < 0 && errno != ENOENT) {
        result = error_system(err, "cannot remove the dead lock %s", path);
    }
    free(path);
    return result;
}

static int overrule_others(const struct lock *lock, struct error *err)
{
    struct dirent **entries;
    int count = scandir(lock->folder, &entries, NULL, NULL);
    if (count < 0)
        return error_system(err, "cannot list %s", lock->folder);
    int result = 0;
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = overrule_claim(lock, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int lock_try(const struct lock *lock, struct error *err)
{
    struct file file;
    TRY(folder_create(lock->folder, err));
    TRY(file_open(&file, lock->path, O_WRONLY | O_CREAT, err));
    if (lock->run) /* unchecked: a full disk is no reason to refuse a lock */
        dprintf(file.fd, "%s", lock->run);
    file_close(&file);
    if (overrule_others(lock, err) == 0)
        return 0;
    unlink(lock->path);
    return -1;
}

static void *heart_beat(void *arg)
{
    struct lock *lock = arg;
    pthread_mutex_lock(&lock->mutex);
    while (!lock->is_released) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += BEAT_SECONDS;
        if (pthread_cond_timedwait(&lock->wake, &lock->mutex, &due) == ETIMEDOUT)
            utimensat(AT_FDCWD, lock->path, NULL, 0);
    }
    pthread_mutex_unlock(&lock->mutex);
    return NULL;
}

static struct lock *lock_create(const char *folder, const char *what, const char *run)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    struct lock *lock = memory_new(1, sizeof *lock);
    *lock = (struct lock){.what = what, .run = run, .folder = string_copy(folder)};
    uint64_t *numbers = lock->claim.numbers;
    numbers[MACHINE] = machine_identity(host);
    numbers[PID] = (uint64_t)getpid();
    numbers[STARTED] = process_look_up(getpid()).started;
    numbers[RUN] = run ? hash_bytes(bytes_of(run)) : unique_number();
    numbers[UNIQUE] = unique_number();

    struct buffer path = {0};
    buffer_format(&path, "%s/", folder);
    for (int i = 0; i < CLAIM_NUMBERS; i++)
        buffer_format(&path, "%" PRIx64 "%c", numbers[i], i == UNIQUE ? '@' : '-');
    buffer_format(&path, "%s", host);
    lock->path = buffer_string(&path);

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&lock->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&lock->mutex, NULL);
    return lock;
}

static int lock_contend(struct lock *lock, struct error *err)
{
    errno = pthread_create(&lock->heart, NULL, heart_beat, lock);
    if (errno)
        return error_system(err, "cannot start a thread");
    lock->is_beating = true;
    /* Contenders that arrive together all step back, and one that leaves removes the folder. */
    for (int attempt = 1; lock_try(lock, err) < 0; attempt++) {
        if (attempt == ATTEMPTS)
            return -1;
        clock_sleep((double)(unique_number() % 30) / 1000);
    }
    return 0;
}

struct lock *lock_take(const char *folder, const char *what, const char *run, struct error *err)
{
    struct lock *lock = lock_create(folder, what, run);
    if (lock_contend(lock, err) == 0)
        return lock;
    lock_release(lock);
    return NULL;
}

void lock_release(struct lock *lock)
{
    if (!lock)
        return;
    pthread_mutex_lock(&lock->mutex);
    lock->is_released = true;
    pthread_cond_signal(&lock->wake);
    pthread_mutex_unlock(&lock->mutex);
    if (lock->is_beating)
        pthread_join(lock->heart, NULL);
    unlink(lock->path);
    rmdir(lock->folder);
    pthread_cond_destroy(&lock->wake);
    pthread_mutex_destroy(&lock->mutex);
    free(lock->folder);
    free(lock->path);
    free(lock);
}

int lock_check(const struct lock *lock, struct error *err)
{
    if (claim_touched(lock->path) >= 0)
        return 0;
    return error_set(err, ERROR_FAILED, "this run lost its lock on %s to another, so it stops",
                     lock->what);
}
