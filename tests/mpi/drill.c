/* The MPI engine with a job whose tasks do as they are told, for tests and for timing dispatch.
 *
 *     drill create PROJECT TASKS SECONDS MIN_WORKERS [INDEX:MISHAP...]   prints the run's folder
 *     mpirun ... drill RUN_DIR
 *
 * Each task sleeps for SECONDS, unless it has a mishap:
 *     wait    runs until PROJECT/go exists
 *     hang    the first time, never returns and ignores requests to stop
 *     freeze  the first time, stops its rank with SIGSTOP, as a lost node would
 *     kill    always kills its rank
 *     large   returns 8 MiB
 * A task with a mishap first writes its rank's process id to PROJECT/began-INDEX. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/wire.h"
#include "core/schedule/run_record.h"
#include "mpi_worker/rank.h"

enum { LARGE_BYTES = 8 << 20 };

struct drill {
    const char *project;
    size_t task_count;
    double seconds;
    struct wire mishaps;
    const struct task_env *env;
    size_t commits;
};

static struct drill drill_get(struct bytes spec)
{
    struct drill drill = {.mishaps = wire_open(spec)};
    drill.project = wire_get_string(&drill.mishaps);
    drill.task_count = wire_get(&drill.mishaps);
    drill.seconds = wire_get_double(&drill.mishaps);
    return drill;
}

static const char *mishap_of(const struct drill *drill, size_t index)
{
    for (struct wire in = drill->mishaps; in.rest.size;) {
        char *colon;
        if (strtoul(wire_get_string(&in), &colon, 10) == index)
            return colon + 1;
    }
    return "";
}

static void *drill_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)err;
    struct drill *drill = memory_new(1, sizeof *drill);
    *drill = drill_get(context);
    drill->env = env;
    return drill;
}

static bool mishap_begins(const struct drill *drill, size_t index)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/began-%zu", drill->project, index);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd >= 0 && dprintf(fd, "%d\n", getpid()) > 0 && close(fd) == 0;
}

static int go_await(const struct drill *drill, struct error *err)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/go", drill->project);
    for (; access(path, F_OK) < 0; clock_sleep(0.01))
        TRY(task_check_stop(drill->env, err));
    return 0;
}

static void answer_put(const struct drill *drill, size_t index, struct buffer *out)
{
    size_t size = strcmp(mishap_of(drill, index), "large") == 0 ? LARGE_BYTES : 1;
    while (out->size < size)
        wire_put(out, index + out->size);
}

static int drill_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    const struct drill *drill = state;
    struct wire in = wire_open(task);
    size_t index = wire_get(&in);
    const char *mishap = mishap_of(drill, index);
    bool is_first = mishap[0] && mishap_begins(drill, index);
    if (strcmp(mishap, "wait") == 0)
        TRY(go_await(drill, err));
    while (is_first && strcmp(mishap, "hang") == 0)
        pause();
    if (is_first && strcmp(mishap, "freeze") == 0)
        raise(SIGSTOP);
    if (strcmp(mishap, "kill") == 0)
        raise(SIGKILL);
    if (drill->seconds > 0)
        clock_sleep(drill->seconds);
    answer_put(drill, index, result);
    return 0;
}

static const struct task_kind drill_kind = {"drill", drill_open, drill_run, free};

static void drill_describe(void *arg, size_t index, struct buffer *task)
{
    (void)arg;
    wire_put(task, index);
}

static int drill_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct drill *drill = arg;
    struct buffer expected = {0};
    answer_put(drill, index, &expected);
    bool is_right = bytes_equal(result, buffer_bytes(&expected));
    buffer_release(&expected);
    drill->commits++;
    return is_right ? 0 : error_set(err, ERROR_FAILED, "task %zu has the wrong result", index);
}

static int drill_drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct drill drill = drill_get(spec);
    char path[4096];
    snprintf(path, sizeof path, "%s/journal", drill.project);
    TRY(pool_check_shared(pool, drill.project, err));
    TRY(pool_open_journal(pool, path, err));
    struct phase phase = {.label = "drill",
                          .kind = &drill_kind,
                          .context = spec,
                          .task_count = drill.task_count,
                          .identity = {1, 1},
                          .arg = &drill,
                          .describe = drill_describe,
                          .commit = drill_commit,
                          .is_last = true};
    TRY(pool_run(pool, &phase, err));
    if (drill.commits != drill.task_count)
        return error_set(err, ERROR_FAILED, "%zu tasks were committed", drill.commits);
    return 0;
}

static const struct job_kind *drill_find(const char *name, struct error *err)
{
    (void)name, (void)err;
    static const struct task_kind *const task_kinds[] = {&drill_kind, NULL};
    static const struct job_kind job_kind = {"drill", drill_drive, task_kinds};
    return &job_kind;
}

static int drill_create(char **args)
{
    struct buffer spec = {0};
    wire_put_string(&spec, args[0]);
    wire_put(&spec, strtoul(args[1], NULL, 10));
    wire_put_double(&spec, strtod(args[2], NULL));
    for (char **mishap = args + 4; *mishap; mishap++)
        wire_put_string(&spec, *mishap);
    size_t least = strtoul(args[3], NULL, 10);
    struct run_job job = {"drill", buffer_bytes(&spec), {least, 150, least}, .submitted = true};
    struct run run;
    struct error err;
    int code = run_create(&run, args[0], &job, &err) < 0 ? error_report(&err) : puts(run.dir) < 0;
    run_close(&run);
    buffer_release(&spec);
    return code;
}

int main(int argc, char **argv)
{
    if (argc >= 6 && strcmp(argv[1], "create") == 0)
        return drill_create(argv + 2);
    return rank_main(argc, argv, drill_find);
}
