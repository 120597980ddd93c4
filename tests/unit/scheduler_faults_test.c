/* Random jobs on random clusters, with lost workers, repeated reports, failures and restarts. */
#include "core/base/memory.h"
#include "core/schedule/simulation.h"
#include "tests/unit/unit.h"

enum { PHASES = 3 };

/* What outlives a restart, as it would in the journal. */
struct task_record {
    bool is_committed;
    unsigned strikes;
};

struct tally {
    size_t restarts, losses, repeats, retries, copies, recalls, isolations, retirements, blames;
};

struct schedule {
    uint64_t random;
    struct tally *tally;
    struct simulated_cluster cluster;
    struct simulated_phase phases[PHASES];
    struct task_record *records[PHASES];
    double usual_seconds;
    size_t slow_host;
    unsigned restarts_left;

    struct simulation *simulation;
    struct scheduler *scheduler;
    size_t phase;
    bool has_failed;
};

static bool one_in(struct schedule *schedule, uint64_t odds)
{
    return random_below(&schedule->random, odds) == 0;
}

static double task_cost(void *arg, size_t index, size_t worker)
{
    (void)index;
    struct schedule *schedule = arg;
    double seconds =
        schedule->usual_seconds * (double)(1 + random_below(&schedule->random, 20)) / 10;
    return schedule->cluster.workers[worker].host == schedule->slow_host ? 12 * seconds : seconds;
}

static void assignment_check(struct schedule *schedule, const struct decision *decision)
{
    const struct scheduler_counts *counts = scheduler_counts(schedule->scheduler);
    size_t most = schedule->phases[schedule->phase].rules.max_running;
    struct task_record *record = &schedule->records[schedule->phase][decision->task.index];
    assert_false(record->is_committed);
    assert_true(scheduler_can_use(schedule->scheduler, decision->worker));
    assert_true(!most || counts->open <= most);
    record->strikes = scheduler_strikes(schedule->scheduler, decision->task.index) + 1;
    if (record->strikes > STRIKES_TO_ISOLATE) {
        assert_int_equal(counts->open, 1);
        schedule->tally->isolations++;
    }
}

static void decision_check(void *arg, const struct decision *decision)
{
    struct schedule *schedule = arg;
    const struct phase_rules *rules = &schedule->phases[schedule->phase].rules;
    size_t most_active = schedule->cluster.scaling.max;
    assert_true(!most_active || scheduler_counts(schedule->scheduler)->active <= most_active);
    if (decision->kind == DECISION_ASSIGN) {
        assignment_check(schedule, decision);
    } else if (decision->kind == DECISION_COPY) {
        assert_false(rules->has_side_effects);
        schedule->tally->copies++;
    } else if (decision->kind == DECISION_RETIRE) {
        assert_true(rules->releases_hosts);
        assert_int_not_equal(schedule->cluster.workers[decision->worker].host, 0);
        assert_true(scheduler_counts(schedule->scheduler)->usable >= schedule->cluster.scaling.min);
        schedule->tally->retirements++;
    } else if (decision->kind == DECISION_BLAME) {
        assert_true(schedule->records[schedule->phase][decision->task.index].strikes >=
                    STRIKES_TO_BLAME);
        schedule->records[schedule->phase][decision->task.index].strikes = 0;
        schedule->has_failed = true;
        schedule->tally->blames++;
    }
    schedule->tally->recalls += decision->kind == DECISION_RECALL;
}

static enum verdict report_deliver(struct schedule *schedule, const struct simulated_report *report)
{
    enum verdict verdict = scheduler_report(schedule->scheduler, report->worker, report->task,
                                            report->outcome, report->seconds, report->now);
    if (verdict == VERDICT_IGNORE)
        return verdict;
    assert_int_equal(report->task.phase, schedule->phase + 1);
    struct task_record *record = &schedule->records[schedule->phase][report->task.index];
    assert_false(record->is_committed);
    record->is_committed = verdict == VERDICT_COMMIT;
    schedule->tally->retries += verdict == VERDICT_RETRY;
    if (verdict == VERDICT_FAIL) {
        scheduler_cut(schedule->scheduler, report->task.index);
        schedule->has_failed = true;
    }
    return verdict;
}

/* Sometimes one worker, and sometimes its whole host. */
static void workers_kill(struct schedule *schedule)
{
    const struct simulated_cluster *cluster = &schedule->cluster;
    size_t victim = random_below(&schedule->random, cluster->worker_count);
    bool takes_host = one_in(schedule, 3);
    for (size_t w = 0; w < cluster->worker_count; w++)
        if (w == victim ||
            (takes_host && cluster->workers[w].host == cluster->workers[victim].host))
            simulation_kill(schedule->simulation, w, 8 * schedule->usual_seconds);
    schedule->tally->losses++;
}

static void phase_restore(struct schedule *schedule)
{
    const struct simulated_phase *phase = &schedule->phases[schedule->phase];
    simulation_begin(schedule->simulation, phase);
    for (size_t i = 0; i < phase->rules.task_count; i++) {
        const struct task_record *record = &schedule->records[schedule->phase][i];
        scheduler_set_strikes(schedule->scheduler, i, record->strikes);
        if (record->is_committed)
            assert_true(scheduler_restore(schedule->scheduler, i));
    }
}

/* Returns false if the job must start again. */
static bool phase_attempt(struct schedule *schedule)
{
    size_t task_count = schedule->phases[schedule->phase].rules.task_count;
    phase_restore(schedule);
    bool is_held = false;
    for (struct simulated_report report; simulation_next(schedule->simulation, &report);) {
        if (report.outcome == TASK_DONE && one_in(schedule, 40))
            report.outcome = TASK_FALTERED;
        report_deliver(schedule, &report);
        if (one_in(schedule, 10)) {
            assert_int_equal(report_deliver(schedule, &report), VERDICT_IGNORE);
            schedule->tally->repeats++;
        }
        if (one_in(schedule, task_count + 1))
            workers_kill(schedule);
        if (!schedule->restarts_left || !one_in(schedule, task_count + 1))
            continue;
        schedule->restarts_left--;
        if (one_in(schedule, 2))
            return false;
        scheduler_hold(schedule->scheduler);
        is_held = true;
    }
    const struct scheduler_counts *counts = scheduler_counts(schedule->scheduler);
    assert_true(scheduler_is_settled(schedule->scheduler) || !counts->usable);
    assert_true(counts->done == task_count || is_held || schedule->has_failed || !counts->usable);
    return counts->done == task_count;
}

static bool job_attempt(struct schedule *schedule)
{
    schedule->simulation = simulation_create(&schedule->cluster);
    schedule->scheduler = simulation_scheduler(schedule->simulation);
    schedule->has_failed = false;
    for (schedule->phase = 0; schedule->phase < PHASES && phase_attempt(schedule);)
        schedule->phase++;
    simulation_destroy(schedule->simulation);
    return schedule->phase == PHASES;
}

static struct worker_shape *cluster_draw(struct schedule *schedule, size_t worker_count)
{
    uint64_t *random = &schedule->random;
    struct worker_shape *workers = memory_new(worker_count, sizeof *workers);
    size_t host = 0;
    for (size_t w = 0, per_host = 1 + random_below(random, MIN(worker_count, 32)); w < worker_count;
         w++) {
        workers[w] = (struct worker_shape){1 + random_below(random, 3), host};
        host += one_in(schedule, per_host);
    }
    schedule->cluster = (struct simulated_cluster){workers, worker_count, .latency_seconds = 1e-4};
    if (!one_in(schedule, 4))
        schedule->cluster.scaling =
            (struct scaling){1, 1 + worker_count / 2 + random_below(random, worker_count), 5};
    schedule->slow_host = random_below(random, 2 * host + 1);
    return workers;
}

static void schedule_run(uint64_t seed, size_t worker_count, size_t most_tasks, struct tally *tally)
{
    static const double usual_seconds[] = {1e-4, 0.02, 0.6};
    struct schedule schedule = {seed, tally, .restarts_left = 4};
    struct worker_shape *workers = cluster_draw(&schedule, worker_count);
    schedule.usual_seconds = usual_seconds[seed % COUNT_OF(usual_seconds)];
    for (size_t i = 0; i < PHASES; i++) {
        struct phase_rules rules = {.releases_hosts = i == PHASES - 1, .arg = &schedule};
        rules.task_count = random_below(&schedule.random, most_tasks);
        rules.max_running = one_in(&schedule, 6) ? 1 + worker_count / 2 : 0;
        rules.has_side_effects = one_in(&schedule, 4);
        schedule.phases[i] = (struct simulated_phase){rules, task_cost, decision_check};
        schedule.records[i] = memory_new(rules.task_count, sizeof(struct task_record));
    }
    for (int attempts = 1; !job_attempt(&schedule); attempts++, tally->restarts++)
        assert_in_range(attempts, 1, 100);
    for (size_t i = 0; i < PHASES; i++) {
        for (size_t task = 0; task < schedule.phases[i].rules.task_count; task++)
            assert_true(schedule.records[i][task].is_committed);
        free(schedule.records[i]);
    }
    free(workers);
}

static void commits_each_task_once_in_thousands_of_schedules(void **state)
{
    (void)state;
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < 4000; seed++)
        schedule_run(seed, 1 + seed % 41, 120, &tally);
    const size_t kinds[] = {tally.restarts,   tally.losses,      tally.repeats,
                            tally.retries,    tally.copies,      tally.recalls,
                            tally.isolations, tally.retirements, tally.blames};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_true(kinds[i] > 0);
}

static void commits_each_task_once_on_ten_thousand_workers(void **state)
{
    (void)state;
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < 3; seed++)
        schedule_run(seed, 10000, 60000, &tally);
    assert_true(tally.restarts > 0 && tally.losses > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commits_each_task_once_in_thousands_of_schedules),
        cmocka_unit_test(commits_each_task_once_on_ten_thousand_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
