#include "orchestrator/runs/step.h"

#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/installation.h"
#include "core/schedule/resources.h"
#include "mpi_worker/contract.h"
#include "orchestrator/runs/observe.h"

enum {
    START_SECONDS = 600, /* for the ranks to start; srun can hang on a node that just died */
    SAVE_SECONDS = 25,   /* after a warning, for running tasks to finish */
    HASTE_SECONDS = 2,   /* the same, when told to stop at once */
    LINGER_SECONDS = 5,  /* for the launcher to exit; it can wait on a lost node for minutes */
    EARLY_WARNING_SECONDS = 90,
};

static const double tick_seconds = 0.5;

int step_check_engine(enum engine engine, struct error *err)
{
    char *program = helper_path(MPI_PROGRAM_NAME);
    bool runnable = program || engine != ENGINE_MPI;
    free(program);
    if (runnable)
        return 0;
    error_set(err, ERROR_FAILED, "this build of fairway lacks the MPI engine");
    return error_hint(err, "use --engine local, or install MPI and build fairway again");
}

sigset_t step_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGUSR1);
    return signals;
}

/* Slurm's warning of the time limit may come over a minute early, which is much of a short job.
 * Returns for how many seconds to ignore it. */
static double warning_lead(const struct step *step)
{
    struct arena arena = {0};
    struct slurm_job job;
    struct error unknown;
    double lead = 0;
    if (step->run->job.submitted && run_describe_job(step->run, &job, &arena, &unknown) == 0 &&
        job.state && !job.preempted)
        lead = difftime(job.end, time(NULL)) - (double)time_limit_margin(job.limit);
    arena_release(&arena);
    return lead > 0 && lead <= EARLY_WARNING_SECONDS ? lead : 0;
}

/* Waits for one signal, and notes whether it is time to stop. */
static void signals_take(struct step *step, double seconds)
{
    sigset_t signals = step_signals();
    int signal = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)});
    if (signal == SIGINT || signal == SIGTERM)
        step->signal = signal;
    else if (signal == SIGUSR1)
        step->stop_at = clock_now() + warning_lead(step);
    if (!step->signal && step->stop_at > 0 && clock_now() >= step->stop_at)
        step->signal = SIGUSR1;
}

void step_pause(struct step *step, double seconds)
{
    for (double end = clock_now() + seconds; !step->signal && clock_now() < end;)
        signals_take(step, tick_seconds);
}

static size_t worker_ranks(const struct step *step)
{
    if (step->run->job.workers)
        return step->run->job.workers;
    return MIN(step->plan->most_workers,
               step->allocation.job_id ? step->allocation.cpus : resources_default_workers());
}

static int child_start(const struct step *step, struct process *child, struct error *err)
{
    struct arena arena = {0};
    struct launcher_command launcher = {0};
    if (step->plan->engine == ENGINE_MPI)
        launcher = launcher_command(&step->allocation, step->plan->launcher, worker_ranks(step) + 1,
                                    &arena);
    char *program = program_path();
    const char **argv = arena_new(&arena, launcher.words.count + 5, sizeof *argv);
    argv[0] = program;
    argv[1] = "attempt";
    argv[2] = "--";
    argv[3] = step->run->dir;
    for (size_t i = 0; i < launcher.words.count; i++)
        argv[4 + i] = launcher.words.items[i];
    struct process_options options = {
        .argv = argv, .env = launcher.env, .in = STREAM_NULL, .keeps_mpi_env = true};
    int result = process_start(child, &options, err);
    free(program);
    arena_release(&arena);
    return result;
}

static void nodes_give_back(struct step *step)
{
    struct arena arena = {0};
    struct slurm_job job;
    struct error refusal;
    const char *spare = step->status.spare_hosts;
    if (run_describe_job(step->run, &job, &arena, &refusal) == 0 && job.state) {
        const char *kept = node_list_without(job.nodes, spare, &arena);
        const char *gone = node_list_without(job.nodes, kept, &arena);
        if (*gone && controller_shrink(step->allocation.job_id, kept, &refusal) == 0) {
            for (const char *name = gone; name; name = strchr(name + 1, ','))
                step->nodes_given_back++;
            message_print("gave %s back to Slurm, which may report the idle ranks there as killed",
                          gone);
            run_event(step->run, "nodes_released",
                      json_pack("{ssss}", "nodes", gone, "kept", kept));
        } else if (*gone) {
            run_event(step->run, "nodes_kept",
                      json_pack("{ssso}", "nodes", gone, "reason", event_text(refusal.message)));
        }
    }
    arena_release(&arena);
}

/* What is known of a running step, beyond its status. */
struct watch {
    struct process child;
    unsigned attempts_before;
    char *stop_path;
    bool has_warned;
    double deadline;                /* for the next, harder signal */
    int next_signal;                /* SIGTERM, then SIGKILL */
    size_t spare_seen, spare_tried; /* lengths of spare_hosts, which only grows */
};

static void watch_hasten(struct watch *watch, double seconds)
{
    watch->deadline = MIN(watch->deadline, clock_now() + seconds);
}

/* Some sites allow a job to shrink only once, so wait until the list has stopped growing. */
static void watch_spare_nodes(struct step *step, struct watch *watch)
{
    size_t size = strlen(step->status.spare_hosts);
    if (step->run->job.submitted && size == watch->spare_seen && size != watch->spare_tried) {
        nodes_give_back(step);
        watch->spare_tried = size;
    }
    watch->spare_seen = size;
}

static void watch_tick(struct step *step, struct watch *watch)
{
    struct error ignored;
    if (run_status_load(step->run, &step->status, &ignored) == 0 &&
        step->status.attempts > watch->attempts_before) {
        if (!step->started && !watch->has_warned)
            watch->deadline = INFINITY;
        step->started = true;
        if (step->status.attempt != ATTEMPT_UNFINISHED)
            watch_hasten(watch, LINGER_SECONDS);
        else if (!step->signal)
            watch_spare_nodes(step, watch);
    }
    if (step->signal) {
        /* A file reaches the master through any launcher; on most signals they kill the ranks. */
        if (!watch->has_warned)
            watch->has_warned = file_replace(watch->stop_path, bytes_of(""), false, &ignored) == 0;
        watch_hasten(watch, step->signal == SIGUSR1 ? SAVE_SECONDS : HASTE_SECONDS);
    }
    if (clock_now() >= watch->deadline) {
        process_signal(&watch->child, watch->next_signal);
        watch->next_signal = SIGKILL;
        watch->deadline = clock_now() + LINGER_SECONDS;
    }
}

int step_run(struct step *step, struct error *err)
{
    TRY(run_status_load(step->run, &step->status, err));
    struct watch watch = {.attempts_before = step->status.attempts,
                          .deadline = clock_now() + START_SECONDS,
                          .next_signal = SIGTERM};
    step->started = false;
    step->nodes_given_back = 0;
    watch.stop_path = run_path(step->run, RUN_STOP_FILE);
    unlink(watch.stop_path); /* left by the attempt before a requeue */
    int result = child_start(step, &watch.child, err);
    for (signals_take(step, 0); !process_wait(&watch.child, 0); signals_take(step, tick_seconds))
        watch_tick(step, &watch);
    free(watch.stop_path);
    TRY(result);
    step->exit = watch.child.exit;
    TRY(run_status_load(step->run, &step->status, err));
    step->started = step->status.attempts > watch.attempts_before;
    return 0;
}
