#include "orchestrator/launch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/base/installation.h"
#include "core/schedule/resources.h"
#include "orchestrator/runs/execute.h"
#include "orchestrator/runs/follow.h"
#include "orchestrator/runs/submission.h"
#include "slurm/allocation.h"
#include "slurm/controller.h"

enum { MIN_EXECUTORS = 5, MAX_EXECUTORS = 150, LOGIN_NODE_WORKERS = 4, MOST_THREADS = 1 << 16 };

size_t launch_most_workers(const struct settings *settings, enum engine engine)
{
    size_t usual = engine == ENGINE_MPI ? MAX_EXECUTORS : MOST_THREADS;
    usual = MAX(usual, MAX(settings->min_executors.number, settings->initial_executors.number));
    return MAX(setting_or(settings->max_executors, usual), settings->workers.number);
}

struct scaling launch_scaling(const struct settings *settings, size_t most)
{
    if (!setting_or(settings->dynamic_allocation, true))
        return (struct scaling){0};
    size_t initial = setting_or(settings->initial_executors, MIN_EXECUTORS);
    size_t min = MIN(setting_or(settings->min_executors, MIN(initial, MIN_EXECUTORS)), most);
    return (struct scaling){.min = min, .max = most, .initial = MIN(MAX(initial, min), most)};
}

static bool is_login_node(void)
{
    struct error no_slurm;
    return !allocation_current().job_id && slurm_check_present(&no_slurm) == 0;
}

size_t launch_workers_here(const struct settings *settings)
{
    size_t asked = settings->workers.number;
    size_t limit = setting_or(settings->limits.login_node_workers, SIZE_MAX);
    if ((asked && asked <= limit) || !is_login_node())
        return asked;
    size_t usual = setting_or(settings->login_node_workers, LOGIN_NODE_WORKERS);
    size_t most = asked ? limit : MIN(usual, limit);
    message_print("on a login node, using at most %zu worker%s: %s--slurm runs this as a job", most,
                  plural(most), most < limit ? "--workers N changes that, and " : "");
    return MIN(most, resources_default_workers());
}

static int workers_check_here(const struct settings *settings, struct error *err)
{
    struct setting asked = settings->workers, limit = settings->limits.login_node_workers;
    if (asked.origin != ORIGIN_FLAG || asked.number <= setting_or(limit, SIZE_MAX) ||
        !is_login_node())
        return 0;
    error_set(err, ERROR_USAGE,
              "%s workers on a login node are outside the site's limits.login_node_workers: at "
              "most %s",
              asked.text, limit.text);
    return error_hint(err, "ask for fewer, or add --slurm to run this as a job");
}

static int run_record(const struct launch *request, enum engine engine, struct run *run,
                      struct error *err)
{
    const struct settings *settings = &request->config->settings;
    struct launch_plan plan = {
        .engine = engine,
        .most_workers = launch_most_workers(settings, engine),
        .max_requeues = setting_or(settings->max_requeues, DEFAULT_MAX_REQUEUES),
        .launcher = settings->launcher,
    };
    struct buffer stored = {0};
    launch_plan_put(&stored, &plan);
    struct run_job job = {
        .kind = request->kind,
        .spec = request->spec,
        .scaling = launch_scaling(settings, plan.most_workers),
        .workers =
            launch_submits(request) ? settings->workers.number : launch_workers_here(settings),
        .submitted = launch_submits(request),
        .launch = buffer_bytes(&stored),
    };
    int result = run_create(run, request->config->project_dir, &job, err);
    buffer_release(&stored);
    return result;
}

static int submit_and_follow(struct launch *request, struct submission *submission, struct run *run,
                             struct error *err)
{
    TRY(submission_prepare(submission, request, err));
    if (option_given(request->options, OPTION_DRY_RUN)) {
        fputs(buffer_string(&submission->script), stdout);
        return 0;
    }
    TRY(run_record(request, submission->size.engine, run, err));
    TRY(submission_send(submission, run, err));
    if (request->wait != LAUNCH_WAIT) {
        printf("%" PRIu64 "\n", run->slurm_job_id);
        fflush(stdout);
    }
    if (request->wait == LAUNCH_DETACH ||
        (request->wait == LAUNCH_AS_ASKED && !option_given(request->options, OPTION_WAIT)))
        return 0;
    TRY(run_follow(run, (struct follow){.log = stderr, .from_start = true}, err));
    request->finished = true;
    return 0;
}

/* The child outlives us: it has a process group of its own, and no terminal. */
static int execute_detached(const struct run *run, struct error *err)
{
    char *program = program_path();
    char *log_path = run_log_path(run);
    struct file log;
    int result = file_open(&log, log_path, O_WRONLY | O_CREAT | O_APPEND, err);
    if (result == 0) {
        struct process child;
        struct process_options options = {
            .argv = (const char *[]){"nohup", program, "execute", run->dir, NULL},
            .in = STREAM_NULL,
            .out = log.fd,
            .err = log.fd,
            .keeps_mpi_env = true};
        result = process_start(&child, &options, err);
    }
    if (result == 0)
        puts(run->id);
    file_close(&log);
    free(log_path);
    free(program);
    return result;
}

static int slurm_options_refuse(const struct options *options, struct error *err)
{
    static const enum option_id slurm_only[] = {OPTION_AUTO_SIZE, SIZING_OPTIONS};
    for (size_t i = 0; i < COUNT_OF(slurm_only); i++) {
        if (option_given(options, slurm_only[i])) {
            error_set(err, ERROR_USAGE, "--%s is for a Slurm job",
                      option_table[slurm_only[i]].name);
            return error_hint(err, "add --slurm to submit one, or use --workers N to run here");
        }
    }
    return 0;
}

int launch(struct launch *request, struct run *run, struct error *err)
{
    *run = (struct run){0};
    request->finished = false;
    if (launch_submits(request)) {
        struct submission submission = {0};
        int result = submit_and_follow(request, &submission, run, err);
        submission_release(&submission);
        return result;
    }
    TRY(slurm_options_refuse(request->options, err));
    TRY(workers_check_here(&request->config->settings, err));
    TRY(run_record(request, (enum engine)request->config->settings.engine.number, run, err));
    if (request->wait == LAUNCH_DETACH)
        return execute_detached(run, err);
    TRY(run_execute(run, err));
    request->finished = true;
    return 0;
}
