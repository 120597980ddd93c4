/* The pool on real threads, with a job whose tasks square numbers. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/wire.h"
#include "core/schedule/run_status.h"
#include "core/schedule/stop_signal.h"
#include "core/schedule/threads.h"
#include "core/schedule/trace.h"
#include "tests/unit/unit.h"

enum { TASKS = 1000, WORKERS = 4 };

/* What a test asks of the job, and what the job saw. */
struct trial {
    char folder[32];
    struct run run;
    struct phase phase;
    size_t first_number; /* task i squares first_number + i */
    int (*before)(struct trial *trial, size_t number, const struct task_env *env,
                  struct error *err);
    int (*after)(size_t index, struct error *err);

    atomic_int runs[2 * TASKS];
    atomic_int running, most_running, states, opens;
    int commits[TASKS];
    struct run_status status;
    struct error err;
};

struct slot_state {
    struct trial *trial;
    const struct task_env *env;
};

static struct trial *trial_in(struct bytes bytes)
{
    struct trial *trial;
    memcpy(&trial, bytes.data, sizeof trial);
    return trial;
}

static void *square_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)err;
    struct slot_state *state = memory_new(1, sizeof *state);
    *state = (struct slot_state){trial_in(context), env};
    state->trial->states++;
    state->trial->opens++;
    return state;
}

static void square_close(void *state)
{
    ((struct slot_state *)state)->trial->states--;
    free(state);
}

static int square_run(void *arg, struct bytes task, struct buffer *result, struct error *err)
{
    const struct slot_state *state = arg;
    struct trial *trial = state->trial;
    struct wire in = wire_open(task);
    size_t number = wire_get(&in);
    trial->runs[number]++;
    int running = ++trial->running;
    if (running > trial->most_running)
        trial->most_running = running;
    int answer = trial->before ? trial->before(trial, number, state->env, err) : 0;
    state->env->children->cpu_seconds += 100;
    trial->running--;
    wire_put(result, number * number);
    return answer;
}

static const struct task_kind square_kind = {"square", square_open, square_run, square_close};

static void square_describe(void *arg, size_t index, struct buffer *task)
{
    wire_put(task, ((struct trial *)arg)->first_number + index);
}

static int square_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct trial *trial = arg;
    struct wire in = wire_open(result);
    size_t number = trial->first_number + index;
    assert_int_equal(wire_get(&in), number * number);
    trial->commits[index]++;
    return trial->after ? trial->after(index, err) : 0;
}

static int square_drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct trial *trial = trial_in(spec);
    char path[64];
    snprintf(path, sizeof path, "%s/journal", trial->folder);
    TRY(pool_open_journal(pool, path, err));
    trial->phase.context = spec;
    for (; trial->phase.is_continued; trial->phase.is_continued = ++trial->phase.identity.low < 20)
        TRY(pool_run(pool, &trial->phase, err));
    return pool_run(pool, &trial->phase, err);
}

static const struct task_kind *const task_kinds[] = {&square_kind, NULL};
static const struct job_kind square_job = {"squares", square_drive, task_kinds};

static void run_renew(struct trial *trial)
{
    struct run_job job = {"squares", {(const char *)&trial, sizeof trial}, .scaling = {1, 150, 2}};
    run_close(&trial->run);
    assert_int_equal(run_create(&trial->run, trial->folder, &job, &trial->err), 0);
}

static int set_up(void **state)
{
    struct trial *trial = *state = memory_new(1, sizeof *trial);
    snprintf(trial->folder, sizeof trial->folder, "/tmp/pool_test.XXXXXX");
    assert_non_null(mkdtemp(trial->folder));
    trial->phase = (struct phase){.label = "squares",
                                  .kind = &square_kind,
                                  .task_count = TASKS,
                                  .identity = {1, 2},
                                  .arg = trial,
                                  .describe = square_describe,
                                  .commit = square_commit};
    run_renew(trial);
    return 0;
}

static int tear_down(void **state)
{
    struct trial *trial = *state;
    int result = folder_remove(trial->folder, &trial->err);
    run_close(&trial->run);
    free(trial);
    return result;
}

static int attempt(struct trial *trial)
{
    struct error err;
    memset(trial->commits, 0, sizeof trial->commits);
    int result = threads_drive(&trial->run, &square_job, WORKERS, &trial->err);
    assert_int_equal(trial->states, 0);
    assert_int_equal(run_status_load(&trial->run, &trial->status, &err), 0);
    return result;
}

static void assert_succeeds(struct trial *trial)
{
    assert_int_equal(attempt(trial), 0);
    assert_int_equal(trial->status.attempt, ATTEMPT_SUCCEEDED);
    for (size_t i = 0; i < trial->phase.task_count; i++)
        assert_int_equal(trial->commits[i], 1);
}

static void count_row(void *arg, const struct trace_row *row)
{
    assert_int_equal(row->outcome, TASK_DONE);
    assert_in_range(row->worker, 0, WORKERS - 1);
    assert_true(row->usage.start > clock_unix() - 600 && row->usage.peak_memory > 0);
    assert_in_range(row->usage.cpu_seconds, 100, 199);
    ((int *)arg)[row->index]--;
}

static void runs_and_records_each_task_once(void **state)
{
    struct trial *trial = *state;
    assert_succeeds(trial);
    const struct run_status *status = &trial->status;
    assert_int_equal(status->tasks.done, TASKS);
    assert_int_equal(status->scaling_count, 3);
    assert_int_equal(status->scaling[0].active, 2);
    assert_int_equal(status->scaling[1].active, WORKERS);
    assert_int_equal(status->scaling[2].active, 1);

    struct trace_visitor visitor = {trial->commits, .row = count_row};
    assert_int_equal(trace_read(&trial->run, &visitor, &trial->err), 0);
    for (size_t i = 0; i < TASKS; i++)
        assert_true(trial->runs[i] == 1 && trial->commits[i] == 0);
}

static void reuses_results_of_the_same_identity_only(void **state)
{
    struct trial *trial = *state;
    const struct digest identities[] = {{1, 2}, {1, 3}, {1, 2}, {0, 0}, {0, 0}};
    for (size_t i = 0; i < COUNT_OF(identities); i++) {
        trial->phase.identity = identities[i];
        assert_succeeds(trial);
        assert_int_equal(trial->status.tasks.reused, i == 2 ? TASKS : 0);
    }
    assert_int_equal(trial->runs[7], 4);
}

static struct digest identify_by_number(void *arg, size_t index)
{
    return (struct digest){42, ((struct trial *)arg)->first_number + index};
}

static void reuses_identified_tasks_that_moved(void **state)
{
    struct trial *trial = *state;
    trial->phase.identify = identify_by_number;
    assert_succeeds(trial);
    trial->first_number = 10;
    assert_succeeds(trial);
    assert_int_equal(trial->status.tasks.reused, TASKS - 10);
}

static bool is_odd(struct bytes result)
{
    return result.data[0] & 1;
}

static void reuses_failed_results_within_their_run_only(void **state)
{
    struct trial *trial = *state;
    trial->phase.has_failed = is_odd;
    assert_succeeds(trial);
    assert_succeeds(trial);
    assert_int_equal(trial->runs[7], 1);
    run_renew(trial);
    assert_succeeds(trial);
    assert_true(trial->runs[7] == 2 && trial->runs[8] == 1);
    assert_int_equal(trial->status.tasks.failed, TASKS / 2);
    assert_int_equal(trial->status.tasks.done, TASKS / 2);
}

static void keeps_states_across_continued_phases(void **state)
{
    struct trial *trial = *state;
    trial->phase.task_count = 1;
    trial->phase.is_continued = true;
    assert_int_equal(attempt(trial), 0);
    assert_int_equal(trial->runs[0], 20);
    assert_int_equal(trial->opens, 1);
}

static int falter(struct trial *trial, size_t number, const struct task_env *env, struct error *err)
{
    (void)env;
    bool fails = number == 5 && trial->runs[number] <= 5;
    return fails ? error_set(err, ERROR_SYSTEM, "stale handle") : 0;
}

static void retries_a_system_error_twice(void **state)
{
    struct trial *trial = *state;
    trial->before = falter;
    assert_int_equal(attempt(trial), -1);
    assert_int_equal(trial->runs[5], 3);
    assert_int_equal(trial->status.attempt, ATTEMPT_FAILED);
    assert_string_equal(trial->status.error.message, "stale handle");
    assert_succeeds(trial);
    assert_int_equal(trial->runs[5], 6);
}

static int await_stop(const struct task_env *env, struct error *err)
{
    while (task_check_stop(env, err) == 0)
        clock_sleep(0.001);
    return -1;
}

/* Task 2 runs until it is stopped, which task 1's failure does; only then does task 0 fail. */
static int fail_out_of_order(struct trial *trial, size_t number, const struct task_env *env,
                             struct error *err)
{
    if (number == 2)
        return await_stop(env, err);
    while (!trial->runs[2] || (number == 0 && trial->running > 1))
        clock_sleep(0.001);
    return error_set(err, ERROR_DATA, "bad row in %zu", number);
}

static void reports_the_first_failure_in_input_order(void **state)
{
    struct trial *trial = *state;
    trial->phase.task_count = 3;
    trial->before = fail_out_of_order;
    assert_int_equal(attempt(trial), -1);
    assert_int_equal(trial->err.kind, ERROR_DATA);
    assert_string_equal(trial->err.message, "bad row in 0");
}

static int refuse(size_t index, struct error *err)
{
    return error_set(err, ERROR_FAILED, "refused %zu", index);
}

static void commits_nothing_after_a_commit_fails(void **state)
{
    struct trial *trial = *state;
    trial->after = refuse;
    assert_int_equal(attempt(trial), -1);
    int commits = 0;
    for (size_t i = 0; i < TASKS; i++)
        commits += trial->commits[i];
    assert_int_equal(commits, 1);
}

static int drain(size_t index, struct error *err)
{
    (void)index, (void)err;
    return PHASE_DRAIN;
}

static void drains_to_a_prefix_also_on_replay(void **state)
{
    struct trial *trial = *state;
    trial->after = drain;
    for (int round = 0; round < 2; round++) {
        assert_int_equal(attempt(trial), 0);
        size_t done = trial->status.tasks.done;
        assert_in_range(done, WORKERS, 2 * WORKERS);
        assert_int_equal(trial->status.tasks.total, done);
        for (size_t i = 0; i < TASKS; i++)
            assert_true(trial->commits[i] == (i < done) && trial->runs[i] == (i < done));
    }
}

static int dawdle(struct trial *trial, size_t number, const struct task_env *env, struct error *err)
{
    (void)trial, (void)number, (void)env, (void)err;
    clock_sleep(0.001);
    return 0;
}

static void keeps_to_max_running(void **state)
{
    struct trial *trial = *state;
    trial->phase.task_count = 40;
    trial->phase.max_running = 2;
    trial->before = dawdle;
    assert_succeeds(trial);
    assert_in_range(trial->most_running, 1, 2);
}

static int terminate(struct trial *trial, size_t number, const struct task_env *env,
                     struct error *err)
{
    (void)trial;
    return number == 500 && raise(SIGTERM) == 0 ? await_stop(env, err) : 0;
}

static void stops_running_tasks_on_sigterm_and_resumes(void **state)
{
    struct trial *trial = *state;
    trial->before = terminate;
    assert_int_equal(attempt(trial), -1);
    assert_int_equal(trial->status.attempt, ATTEMPT_INTERRUPTED);
    assert_int_equal(trial->status.signal, SIGTERM);
    trial->before = NULL;
    assert_succeeds(trial);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(trial->runs[i], i == 500 ? 2 : 1);
}

static int warn_of_time_limit(struct trial *trial, size_t number, const struct task_env *env,
                              struct error *err)
{
    (void)trial;
    if (number == 0 && raise(SIGUSR1) == 0)
        clock_sleep(0.2);
    while (!stop_signal_received())
        clock_sleep(0.001);
    return task_check_stop(env, err);
}

static void lets_running_tasks_finish_on_sigusr1(void **state)
{
    struct trial *trial = *state;
    trial->before = warn_of_time_limit;
    assert_int_equal(attempt(trial), -1);
    assert_int_equal(trial->err.kind, ERROR_INTERRUPTED);
    assert_int_equal(trial->commits[0], 1);
    assert_int_equal(trial->runs[TASKS - 1], 0);
}

static int kill_process(struct trial *trial, size_t number, const struct task_env *env,
                        struct error *err)
{
    (void)trial, (void)env, (void)err;
    return number == 17 ? raise(SIGKILL) : 0;
}

static bool attempt_dies(struct trial *trial)
{
    int how;
    pid_t child = fork();
    if (child == 0)
        _exit(threads_drive(&trial->run, &square_job, WORKERS, &trial->err) < 0);
    assert_int_equal(waitpid(child, &how, 0), child);
    return WIFSIGNALED(how);
}

static void names_a_task_that_keeps_killing_the_process(void **state)
{
    struct trial *trial = *state;
    trial->before = kill_process;
    trial->phase.task_count = 24;
    for (int death = 0; death < STRIKES_TO_BLAME; death++)
        assert_true(attempt_dies(trial));
    assert_int_equal(attempt(trial), -1);
    assert_non_null(strstr(trial->status.error.message, "task 18 keeps killing its worker"));
    assert_int_equal(trial->status.attempts, STRIKES_TO_BLAME + 1);
}

static void blames_no_task_for_the_deaths_of_earlier_runs(void **state)
{
    struct trial *trial = *state;
    trial->before = kill_process;
    trial->phase.task_count = 24;
    for (int death = 0; death < STRIKES_TO_BLAME + 1; death++) {
        assert_true(attempt_dies(trial));
        run_renew(trial);
    }
    trial->before = NULL;
    assert_succeeds(trial);
}

#define TRIAL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(runs_and_records_each_task_once),
        TRIAL(reuses_results_of_the_same_identity_only),
        TRIAL(reuses_identified_tasks_that_moved),
        TRIAL(reuses_failed_results_within_their_run_only),
        TRIAL(keeps_states_across_continued_phases),
        TRIAL(retries_a_system_error_twice),
        TRIAL(reports_the_first_failure_in_input_order),
        TRIAL(commits_nothing_after_a_commit_fails),
        TRIAL(drains_to_a_prefix_also_on_replay),
        TRIAL(keeps_to_max_running),
        TRIAL(stops_running_tasks_on_sigterm_and_resumes),
        TRIAL(lets_running_tasks_finish_on_sigusr1),
        TRIAL(names_a_task_that_keeps_killing_the_process),
        TRIAL(blames_no_task_for_the_deaths_of_earlier_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
