#include "orchestrator/runs/presence.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/base/process.h"

#define ALIVE_NAME "alive"
#define CANCEL_NAME "cancel"

/* NFS may show a file's old time for a minute. */
enum { BEAT_SECONDS = 10, SILENCE_SECONDS = 120 };

struct presence {
    const struct run *run;
    struct file alive;
    pthread_t thread;
    sem_t stop;
};

/* Returns false once told to stop. */
static bool presence_pause(struct presence *presence)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    return sem_timedwait(&presence->stop, &until) != 0;
}

static void *presence_keep(void *arg)
{
    struct presence *presence = arg;
    bool cancelled = false;
    for (unsigned seconds = 1; presence_pause(presence); seconds++) {
        if (seconds % BEAT_SECONDS == 0)
            futimens(presence->alive.fd, NULL);
        if (!cancelled && (cancelled = run_is_cancelled(presence->run)))
            kill(getpid(), SIGTERM);
    }
    return NULL;
}

/* The thread takes no signals, so that they reach whoever waits for them. */
static int thread_start(struct presence *presence, struct error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int number = pthread_create(&presence->thread, NULL, presence_keep, presence);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = number;
    return number ? error_system(err, "cannot start a thread") : 0;
}

struct presence *presence_start(const struct run *run, struct run_status *status, struct error *err)
{
    gethostname(status->host, sizeof status->host - 1);
    status->pid = getpid();
    struct presence *presence = memory_new(1, sizeof *presence);
    presence->run = run;
    sem_init(&presence->stop, 0, 0);
    char *path = run_path(run, ALIVE_NAME);
    if (file_open(&presence->alive, path, O_WRONLY | O_CREAT | O_TRUNC, err) < 0 ||
        thread_start(presence, err) < 0) {
        file_close(&presence->alive);
        free(presence);
        presence = NULL;
    }
    free(path);
    return presence;
}

void presence_stop(struct presence *presence)
{
    if (!presence)
        return;
    sem_post(&presence->stop);
    pthread_join(presence->thread, NULL);
    sem_destroy(&presence->stop);
    file_close(&presence->alive);
    free(presence);
}

/* When a file of the run last changed; 0 if it is missing. */
static time_t run_file_time(const struct run *run, const char *name)
{
    char *path = run_path(run, name);
    struct stat info;
    time_t changed = stat(path, &info) == 0 ? info.st_mtime : 0;
    free(path);
    return changed;
}

bool presence_is_lost(const struct run *run, const struct run_status *status)
{
    char host[sizeof status->host] = "";
    gethostname(host, sizeof host - 1);
    if (status->pid > 0 && strcmp(host, status->host) == 0) {
        struct process_sighting seen = process_look_up((pid_t)status->pid);
        if (seen.state != PROCESS_LIVING) /* a stopped one is silent, but not lost */
            return seen.state == PROCESS_ENDED;
    }
    double last = MAX((double)run_file_time(run, ALIVE_NAME), status->updated);
    return clock_unix() - last > SILENCE_SECONDS;
}

int run_request_cancel(const struct run *run, struct error *err)
{
    char *path = run_path(run, CANCEL_NAME);
    int result = file_replace(path, bytes_of(""), false, err);
    free(path);
    return result;
}

bool run_is_cancelled(const struct run *run)
{
    return run_file_time(run, CANCEL_NAME) != 0;
}
