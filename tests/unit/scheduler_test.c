/* The scheduler's policies, watched in simulation. Times are virtual. */
#include "core/base/memory.h"
#include "core/schedule/simulation.h"
#include "tests/unit/unit.h"

enum { HOSTS = 5, PER_HOST = 30, WORKERS = HOSTS * PER_HOST, NOBODY = 1 << 30 };

struct scene {
    struct worker_shape workers[WORKERS];
    struct simulation *simulation;
    struct scheduler *scheduler;
    struct simulated_phase phase;
    double seconds, odd_seconds; /* the odd task, and any on the odd worker, take odd_seconds */
    size_t odd_task, odd_worker;
    size_t decisions[DECISION_BLAME + 1];
    size_t odd_assignments; /* to the odd worker */
    size_t last_worker;     /* that the odd task was assigned to */
};

static double scene_cost(void *arg, size_t index, size_t worker)
{
    const struct scene *scene = arg;
    bool is_odd = index == scene->odd_task || worker == scene->odd_worker;
    return is_odd ? scene->odd_seconds : scene->seconds;
}

static void scene_observe(void *arg, const struct decision *decision)
{
    struct scene *scene = arg;
    scene->decisions[decision->kind]++;
    scene->odd_assignments +=
        decision->kind == DECISION_ASSIGN && decision->worker == scene->odd_worker;
    if (decision->kind == DECISION_ASSIGN && decision->task.index == scene->odd_task)
        scene->last_worker = decision->worker;
}

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    for (size_t w = 0; w < WORKERS; w++)
        scene->workers[w] = (struct worker_shape){1, w / PER_HOST};
    scene->simulation = simulation_create(
        &(struct simulated_cluster){scene->workers, WORKERS, {5, 150, 5}, 1e-3, 1e-6, false});
    scene->scheduler = simulation_scheduler(scene->simulation);
    scene->phase = (struct simulated_phase){{.arg = scene}, scene_cost, scene_observe};
    scene->odd_task = scene->odd_worker = NOBODY;
    return 0;
}

static int tear_down(void **state)
{
    simulation_destroy(((struct scene *)*state)->simulation);
    free(*state);
    return 0;
}

static struct simulation_totals play(struct scene *scene, size_t task_count, double seconds)
{
    scene->phase.rules.task_count = task_count;
    scene->seconds = seconds;
    simulation_run(scene->simulation, &scene->phase);
    assert_int_equal(scheduler_counts(scene->scheduler)->done, task_count);
    return simulation_totals(scene->simulation);
}

static void wakes_only_the_workers_needed_and_at_once(void **state)
{
    assert_int_equal(play(*state, 3, 1).peak_active, 5);
    assert_int_equal(play(*state, 40, 1).peak_active, 40);
    struct simulation_totals totals = play(*state, WORKERS, 1);
    assert_int_equal(totals.peak_active, WORKERS);
    assert_true(totals.seconds < 3.01);
}

static void hides_latency_behind_queued_tasks(void **state)
{
    assert_true(play(*state, 30000, 0.004).utilisation > 0.97);
}

static void queues_more_of_shorter_tasks(void **state)
{
    assert_true(play(*state, 300000, 0.0004).utilisation > 0.9);
}

static void takes_back_a_task_queued_behind_a_long_one(void **state)
{
    struct scene *scene = *state;
    scene->odd_task = 0;
    scene->odd_seconds = 30;
    scene->phase.rules.has_side_effects = true;
    assert_true(play(scene, 1000, 1).seconds < 30.1);
    assert_int_equal(scene->decisions[DECISION_COPY], 0);
}

static void copies_a_straggler_and_does_not_wait_for_the_loser(void **state)
{
    struct scene *scene = *state;
    scene->odd_worker = 77;
    scene->odd_seconds = 1000;
    assert_true(play(scene, 1000, 1).seconds < 9);
    assert_int_equal(scene->decisions[DECISION_COPY], 1);
    assert_int_equal(scene->decisions[DECISION_CANCEL], 1);
    scene->odd_assignments = 0;
    assert_true(play(scene, 1000, 1).seconds < 18);
    assert_int_equal(scene->odd_assignments, 0);
}

static uint64_t odd_task_is_heavy(void *arg, size_t index)
{
    return index == ((struct scene *)arg)->odd_task ? 60000 : 1000;
}

static void takes_no_heavy_task_for_a_straggler(void **state)
{
    struct scene *scene = *state;
    scene->odd_task = 3;
    scene->odd_seconds = 60;
    scene->phase.rules.weight = odd_task_is_heavy;
    play(scene, 300, 1);
    assert_int_equal(scene->decisions[DECISION_COPY], 0);
}

static void parks_idle_workers_but_retires_hosts_only_in_the_last_phase(void **state)
{
    struct scene *scene = *state;
    const struct scheduler_counts *counts = scheduler_counts(scene->scheduler);
    scene->odd_task = 100;
    scene->odd_seconds = 60;
    scene->phase.rules.has_side_effects = true;
    play(scene, 300, 1);
    assert_int_equal(counts->active, 5 + 1);
    assert_int_equal(counts->usable, WORKERS);

    scene->phase.rules.releases_hosts = true;
    play(scene, 300, 1);
    assert_int_equal(scene->decisions[DECISION_RETIRE], HOSTS - 2);
    assert_true(scheduler_can_use(scene->scheduler, 0));
    assert_true(scheduler_can_use(scene->scheduler, scene->last_worker));
    scheduler_finish(scene->scheduler, simulation_totals(scene->simulation).seconds);
    assert_int_equal(counts->active, 5);
}

static void retries_on_another_host(void **state)
{
    struct scene *scene = *state;
    scene->phase.rules.task_count = 2000;
    scene->seconds = 1;
    simulation_begin(scene->simulation, &scene->phase);
    for (struct simulated_report report; simulation_next(scene->simulation, &report);) {
        if (report.outcome == TASK_DONE && report.worker < PER_HOST)
            report.outcome = TASK_FALTERED;
        assert_int_not_equal(scheduler_report(scene->scheduler, report.worker, report.task,
                                              report.outcome, report.seconds, report.now),
                             VERDICT_FAIL);
    }
    assert_int_equal(scheduler_counts(scene->scheduler)->done, 2000);
}

static double deadly_cost(void *arg, size_t index, size_t worker)
{
    struct scene *scene = arg;
    if (index == scene->odd_task)
        simulation_kill(scene->simulation, worker, 20);
    if (index == scene->odd_task &&
        scheduler_strikes(scene->scheduler, index) >= STRIKES_TO_ISOLATE)
        assert_int_equal(scheduler_counts(scene->scheduler)->open, 1);
    return 1;
}

static void isolates_and_then_blames_a_task_that_kills_workers(void **state)
{
    struct scene *scene = *state;
    scene->odd_task = 200;
    scene->phase.cost = deadly_cost;
    scene->phase.rules.task_count = 50000;
    scene->phase.rules.has_side_effects = true;
    simulation_run(scene->simulation, &scene->phase);
    assert_int_equal(scene->decisions[DECISION_BLAME], 1);
    assert_int_equal(scheduler_counts(scene->scheduler)->usable, WORKERS - STRIKES_TO_BLAME);
    assert_true(scheduler_is_settled(scene->scheduler));
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(wakes_only_the_workers_needed_and_at_once),
        SCENE(hides_latency_behind_queued_tasks),
        SCENE(queues_more_of_shorter_tasks),
        SCENE(takes_back_a_task_queued_behind_a_long_one),
        SCENE(copies_a_straggler_and_does_not_wait_for_the_loser),
        SCENE(takes_no_heavy_task_for_a_straggler),
        SCENE(parks_idle_workers_but_retires_hosts_only_in_the_last_phase),
        SCENE(retries_on_another_host),
        SCENE(isolates_and_then_blames_a_task_that_kills_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
