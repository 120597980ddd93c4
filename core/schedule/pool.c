#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/message.h"
#include "core/schedule/pool_state.h"
#include "core/schedule/resources.h"
#include "core/schedule/stop_signal.h"

#define TICK_SECONDS 1.0
#define STOP_FILE_SECONDS 0.5

static const char *host_name(const struct pool *pool, size_t worker)
{
    return pool->engine->host_names[pool->engine->workers[worker].host];
}

void pool_order(struct pool *pool, size_t worker, const struct order *order)
{
    struct link *link = &pool->links[worker];
    if (!link->orders.size)
        pool->addressed[pool->addressed_count++] = worker;
    order_put(&link->orders, order);
}

void pool_send(struct pool *pool)
{
    for (size_t i = 0; i < pool->addressed_count; i++) {
        struct buffer *orders = &pool->links[pool->addressed[i]].orders;
        pool->engine->send(pool->engine->arg, pool->addressed[i], buffer_bytes(orders));
        buffer_release(orders);
    }
    pool->addressed_count = 0;
}

struct wire pool_receive(struct pool *pool)
{
    pool->engine->receive(pool->engine->arg, SCHEDULER_TICK, &pool->reports);
    double now = clock_now();
    pool->listened += MIN(now - pool->now, 2 * SCHEDULER_TICK);
    pool->now = now;
    return wire_open(buffer_bytes(&pool->reports));
}

bool pool_next_report(struct pool *pool, struct wire *in, struct report *report)
{
    while (report_get(in, report)) {
        /* Slurm signals the ranks of a node that is given back, which must not stop the job. */
        if (!scheduler_can_use(pool->scheduler, report->worker))
            continue;
        pool->links[report->worker].heard = pool->listened;
        if (report->kind == REPORT_SIGNAL)
            stop_signal_note(report->number);
        else if (report->kind != REPORT_ALIVE)
            return true;
    }
    return false;
}

static void silent_workers_drop(struct pool *pool,
                                void (*lost)(void *arg, size_t worker, size_t index), void *arg)
{
    const struct engine *engine = pool->engine;
    size_t named_host = SIZE_MAX;
    for (size_t w = 0; engine->silence_seconds > 0 && w < engine->worker_count; w++) {
        if (!scheduler_can_use(pool->scheduler, w) ||
            pool->listened - pool->links[w].heard < engine->silence_seconds)
            continue;
        if (named_host != engine->workers[w].host)
            message_print("lost touch with a worker on %s; others take over", host_name(pool, w));
        named_host = engine->workers[w].host;
        pool_event(pool, "worker_lost",
                   json_pack("{sI ss}", "worker", (json_int_t)w, "host", host_name(pool, w)));
        scheduler_lose(pool->scheduler, w, lost, arg);
        pool->status.workers.lost++;
        /* In case it is only frozen: when it thaws, it must not go on with its tasks. */
        pool_order(pool, w, &(struct order){.kind = ORDER_PARK});
        pool->links[w].has_context = false;
    }
}

void pool_tick(struct pool *pool, void (*lost)(void *arg, size_t worker, size_t index), void *arg)
{
    if (pool->now < pool->next_tick)
        return;
    pool->next_tick = pool->now + TICK_SECONDS;
    silent_workers_drop(pool, lost, arg);
    trace_flush(&pool->trace);
    /* A status that is a little stale is no reason to stop working. */
    struct error ignored;
    if (run_status_save(pool->run, &pool->status, &ignored) < 0)
        pool->next_tick += TICK_SECONDS;
}

void pool_note_scaling(struct pool *pool, size_t backlog)
{
    struct run_status *status = &pool->status;
    size_t active = pool->counts->active;
    if (active == status->workers.active)
        return;
    pool_event(pool, "scale",
               json_pack("{sI sI sI}", "active", (json_int_t)active, "previous",
                         (json_int_t)status->workers.active, "backlog", (json_int_t)backlog));
    status->workers.active = active;
    status->workers.peak_active = MAX(status->workers.peak_active, active);
    run_status_scale(status, clock_unix() - status->started, active);
}

void pool_note_spare(struct pool *pool, size_t worker)
{
    char *hosts = pool->status.spare_hosts;
    const char *name = host_name(pool, worker);
    size_t used = strlen(hosts);
    /* A name cut short could be another node's. */
    if (used + strlen(name) + sizeof "," <= sizeof pool->status.spare_hosts)
        snprintf(hosts + used, sizeof pool->status.spare_hosts - used, "%s%s", used ? "," : "",
                 name);
    pool_event(pool, "host_spare", json_pack("{ss}", "host", name));
}

int pool_check_workers(const struct pool *pool, struct error *err)
{
    return pool->counts->usable ? 0 : error_set(err, ERROR_SYSTEM, "every worker was lost");
}

static void stop_file_check(struct pool *pool)
{
    double now = clock_now();
    if (now < pool->next_stop_check)
        return;
    pool->next_stop_check = now + STOP_FILE_SECONDS;
    char *path = run_path(pool->run, RUN_STOP_FILE);
    if (access(path, F_OK) == 0)
        stop_signal_note(SIGUSR1);
    free(path);
}

int pool_check_stop(struct pool *pool, struct error *err)
{
    stop_file_check(pool);
    if (!stop_signal_received())
        return 0;
    error_set(err, ERROR_INTERRUPTED, "the run was interrupted");
    return error_hint(err, "finished work is saved: run the same command again to go on");
}

int pool_open_journal(struct pool *pool, const char *path, struct error *err)
{
    pool_close_journal(pool);
    pool->journal = journal_open(path, pool->run->id, err);
    return pool->journal ? 0 : -1;
}

void pool_close_journal(struct pool *pool)
{
    journal_close(pool->journal);
    pool->journal = NULL;
}

size_t pool_slots(const struct pool *pool)
{
    return MAX(pool->counts->slots, 1);
}

bool pool_has_many_hosts(const struct pool *pool)
{
    return pool->engine->workers[pool->engine->worker_count - 1].host != 0;
}

const char *pool_run_dir(const struct pool *pool)
{
    return pool->run->dir;
}

const char *pool_project_dir(const struct pool *pool)
{
    return pool->run->project_dir;
}

void pool_event(struct pool *pool, const char *event, json_t *fields)
{
    run_event(pool->run, event, fields);
}

/* Waits for one worker's answer, or its loss. Returns 0 or an errno. */
static int probe_await(struct pool *pool, size_t worker, int *answers)
{
    while (answers[worker] < 0 && scheduler_can_use(pool->scheduler, worker)) {
        struct wire in = pool_receive(pool);
        for (struct report report; pool_next_report(pool, &in, &report);) {
            if (report.kind == REPORT_PROBE)
                answers[report.worker] = report.number;
            else /* from a losing copy of an earlier task */
                scheduler_report(pool->scheduler, report.worker, report.task, report.outcome, 0,
                                 pool->now);
        }
        pool_tick(pool, NULL, NULL);
    }
    return MAX(answers[worker], 0);
}

static int probe_hosts(struct pool *pool, const char *folder, const char *path, struct error *err)
{
    const struct engine *engine = pool->engine;
    int *answers = memory_new(engine->worker_count, sizeof *answers);
    for (size_t w = 0, host = 0; w < engine->worker_count; w++) {
        if (engine->workers[w].host == host || !scheduler_can_use(pool->scheduler, w))
            continue;
        host = engine->workers[w].host;
        answers[w] = -1;
        pool_order(pool, w, &(struct order){.kind = ORDER_PROBE, .text = path});
    }
    pool_send(pool);
    int result = 0;
    for (size_t w = 0; w < engine->worker_count; w++) {
        int number = probe_await(pool, w, answers);
        if (!number || result < 0)
            continue;
        error_set(err, ERROR_FAILED, "the node %s cannot see what %s writes in %s: %s",
                  host_name(pool, w), engine->host_names[0], folder, strerror(number));
        result = error_hint(err, "choose a folder on a file system that all nodes share");
    }
    free(answers);
    return result;
}

int pool_check_shared(struct pool *pool, const char *folder, struct error *err)
{
    if (!pool_has_many_hosts(pool))
        return 0;
    char *path = string_format("%s/.probe-%016" PRIx64, folder, unique_number());
    int result = file_replace(path, bytes_of(""), false, err);
    if (result == 0)
        result = probe_hosts(pool, folder, path, err);
    unlink(path);
    free(path);
    return result;
}

static int attempt_start(struct pool *pool, struct error *err)
{
    struct run_status *status = &pool->status;
    TRY(run_status_load(pool->run, status, err));
    status->state = RUN_RUNNING;
    status->started = status->started > 0 ? status->started : clock_unix();
    status->attempts++;
    status->attempt = ATTEMPT_UNFINISHED;
    status->signal = 0;
    status->error.kind = ERROR_NONE;
    status->spare_hosts[0] = '\0';
    status->workers.allocated = pool->counts->usable;
    status->workers.slots = pool->counts->slots;
    status->workers.active = 0;
    memset(&status->tasks, 0, sizeof status->tasks);
    size_t hosts = pool->engine->workers[pool->engine->worker_count - 1].host + 1;
    pool_event(pool, "attempt_started",
               json_pack("{si ss sI sI sI sI}", "attempt", (int)status->attempts, "engine",
                         pool->engine->name, "workers", (json_int_t)pool->counts->usable, "slots",
                         (json_int_t)pool->counts->slots, "hosts", (json_int_t)hosts, "node_memory",
                         (json_int_t)resources_memory()));
    pool_note_scaling(pool, 0);
    return run_status_save(pool->run, status, err);
}

static enum attempt_end attempt_judge(const struct pool *pool, const struct error *failure)
{
    if (!failure)
        return ATTEMPT_SUCCEEDED;
    if (failure->kind == ERROR_INTERRUPTED)
        return ATTEMPT_INTERRUPTED;
    return pool->counts->usable ? ATTEMPT_FAILED : ATTEMPT_UNFINISHED;
}

static int attempt_run(struct pool *pool, const struct job_kind *kind, struct error *err)
{
    struct run_status *status = &pool->status;
    TRY(attempt_start(pool, err));
    trace_open(&pool->trace, pool->run);
    int result = kind->drive(pool, pool->run->job.spec, err);
    pool_close_journal(pool);
    trace_close(&pool->trace);
    scheduler_finish(pool->scheduler, clock_now());
    pool_note_scaling(pool, 0);

    status->attempt = attempt_judge(pool, result < 0 ? err : NULL);
    status->signal = stop_signal_received();
    if (result < 0)
        status->error = *err;
    else
        status->phase[0] = '\0';
    struct error unsaved;
    pool->engine->has_recorded = run_status_save(pool->run, status, &unsaved) == 0;
    if (!pool->engine->has_recorded)
        message_print("the run's status is out of date: %s", unsaved.message);
    return result;
}

int engine_drive(struct engine *engine, struct run *run, const struct job_kind *kind,
                 struct error *err)
{
    size_t count = engine->worker_count;
    struct pool pool = {.run = run, .engine = engine, .now = clock_now()};
    pool.next_tick = pool.now + TICK_SECONDS;
    pool.scheduler = scheduler_create(engine->workers, count, run->job.scaling, pool.now);
    pool.counts = scheduler_counts(pool.scheduler);
    pool.links = memory_new(count, sizeof *pool.links);
    pool.addressed = memory_new(count, sizeof *pool.addressed);

    int result = attempt_run(&pool, kind, err);

    pool_send(&pool);
    scheduler_destroy(pool.scheduler);
    buffer_release(&pool.reports);
    free(pool.addressed);
    free(pool.links);
    return result;
}
