/* fairway-serve PORT MAX_JOBS IDLE_SECONDS TOKEN_FILE [CONFIG]: what `fairway serve` becomes. */
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "serve/api.h"
#include "serve/http.h"

enum { ARG_PORT = 1, ARG_MAX_JOBS, ARG_IDLE_SECONDS, ARG_TOKEN_FILE, ARG_CONFIG };

/* A descriptor that tells of a job's end, or of the wish for ours. */
static int signals_open(struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? error_system(err, "cannot watch for signals") : fd;
}

static bool signals_ask_to_stop(int fd)
{
    struct signalfd_siginfo info;
    while (read(fd, &info, sizeof info) > 0)
        if (info.ssi_signo != SIGCHLD)
            return true;
    return false;
}

static int serve(struct http *http, uint16_t port, const char *token_file, struct error *err)
{
    int signals = signals_open(err);
    TRY(signals);
    TRY(token_load(&http->token, token_file, err));
    TRY(jobs_open(http->jobs, err));
    TRY(http_listen(http, port, err));
    message_print("serving %s/functions; the token is in %s", http->jobs->project->project_dir,
                  token_file);
    printf("http://127.0.0.1:%u" API_ROOT "\n", http->port);
    fflush(stdout);
    while (!signals_ask_to_stop(signals)) {
        jobs_tend(http->jobs);
        http_tend(http);
        http_wait(http, signals);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = {0};
    if (argc != ARG_CONFIG && argc != ARG_CONFIG + 1) {
        error_set(&err, ERROR_USAGE, "only fairway itself runs this program");
        return error_report(&err);
    }
    struct config *project = config_load(argv[ARG_CONFIG], NEED_SETTINGS, &err);
    if (!project)
        return error_report(&err);
    struct jobs jobs = {project, .most_running = strtoull(argv[ARG_MAX_JOBS], NULL, 10)};
    struct http http = {&jobs, .idle_seconds = (unsigned)strtoul(argv[ARG_IDLE_SECONDS], NULL, 10)};
    int result =
        serve(&http, (uint16_t)strtoul(argv[ARG_PORT], NULL, 10), argv[ARG_TOKEN_FILE], &err);
    http_close(&http);
    jobs_close(&jobs);
    config_destroy(project);
    return result < 0 ? error_report(&err) : 0;
}
