#include <jansson.h>
#include <math.h>

#include "core/base/clock.h"
#include "core/base/message.h"
#include "core/schedule/pool_state.h"
#include "core/schedule/resources.h"
#include "core/schedule/stop_signal.h"

/* How long running tasks have to finish after SIGUSR1, and then to stop once they are told to. */
#define GRACE_SECONDS 20.0
#define STOPPING_SECONDS 5.0

static const char *task_name(struct phase_run *run, size_t index)
{
    run->scratch.size = 0;
    if (run->phase->name)
        run->phase->name(run->phase->arg, index, &run->scratch);
    else
        buffer_format(&run->scratch, "task %zu", index + 1);
    return buffer_string(&run->scratch);
}

static void task_event(struct phase_run *run, const char *event, size_t index, const char *error)
{
    pool_event(run->pool, event,
               json_pack("{so sI so so*}", "phase", event_text(run->phase->label), "task",
                         (json_int_t)index, "name", event_text(task_name(run, index)), "error",
                         error ? event_text(error) : NULL));
}

static void amount_add(const struct phase *phase, struct progress_amount *amount, size_t index)
{
    amount->tasks++;
    amount->bytes += phase->weight ? phase->weight(phase->arg, index) : 0;
}

void phase_fail(struct phase_run *run, size_t index, const struct error *failure)
{
    if (index >= run->failed_index)
        return;
    run->failed_index = index;
    *run->err = *failure;
    scheduler_cut(run->pool->scheduler, index);
}

bool phase_result_has_failed(const struct phase *phase, struct bytes result)
{
    return phase->has_failed && phase->has_failed(result);
}

int phase_commit(struct phase_run *run, size_t index, struct bytes result, struct error *err)
{
    amount_add(run->phase, &run->progress.done, index);
    if (phase_result_has_failed(run->phase, result))
        run->pool->status.tasks.failed++;
    else
        run->pool->status.tasks.done++;
    if (index >= run->failed_index)
        return 0;
    int answer = run->phase->commit(run->phase->arg, index, result, err);
    if (answer == PHASE_DRAIN)
        scheduler_drain(run->pool->scheduler);
    return answer;
}

static void task_send(struct phase_run *run, const struct decision *decision)
{
    const struct phase *phase = run->phase;
    struct link *link = &run->pool->links[decision->worker];
    if (!link->has_context) {
        struct order order = {ORDER_PHASE, .text = phase->kind->name, .data = phase->context};
        pool_order(run->pool, decision->worker, &order);
        link->has_context = true;
    }
    run->scratch.size = 0;
    phase->describe(phase->arg, decision->task.index, &run->scratch);
    pool_order(run->pool, decision->worker,
               &(struct order){ORDER_RUN, decision->task, .data = buffer_bytes(&run->scratch)});
}

static void task_assign(struct phase_run *run, const struct decision *decision)
{
    size_t index = decision->task.index;
    unsigned strikes = scheduler_strikes(run->pool->scheduler, index);
    if (strikes >= STRIKES_TO_ISOLATE) {
        message_print("%s: running %s alone, since workers have died while holding it",
                      run->phase->label, task_name(run, index));
        task_event(run, "task_isolated", index, NULL);
    }
    phase_note_strikes(run, index, strikes + 1);
    task_send(run, decision);
}

static void task_blame(struct phase_run *run, size_t index)
{
    struct error failure;
    error_set(&failure, ERROR_FAILED, "%s: %s keeps killing its worker, even when it runs alone",
              run->phase->label, task_name(run, index));
    error_hint(&failure, "it may need more memory: ask for more, or for fewer workers");
    run->pool->status.tasks.failed++;
    task_event(run, "task_failed", index, failure.message);
    phase_fail(run, 0, &failure);
}

static void decision_carry_out(struct phase_run *run, const struct decision *decision)
{
    struct pool *pool = run->pool;
    switch (decision->kind) {
    case DECISION_ASSIGN:
        task_assign(run, decision);
        break;
    case DECISION_COPY:
        task_event(run, "task_duplicated", decision->task.index, NULL);
        task_send(run, decision);
        break;
    case DECISION_RECALL:
        pool_order(pool, decision->worker, &(struct order){ORDER_RECALL, .task = decision->task});
        break;
    case DECISION_CANCEL:
        pool_order(pool, decision->worker, &(struct order){ORDER_CANCEL, .task = decision->task});
        break;
    case DECISION_PARK:
        pool_order(pool, decision->worker, &(struct order){.kind = ORDER_PARK});
        pool->links[decision->worker].has_context = false;
        break;
    case DECISION_RETIRE:
        pool_note_spare(pool, decision->worker);
        break;
    case DECISION_BLAME:
        task_blame(run, decision->task.index);
        break;
    }
}

static void phase_dispatch(struct phase_run *run)
{
    struct pool *pool = run->pool;
    scheduler_decide(pool->scheduler, pool->now);
    for (struct decision decision; scheduler_take(pool->scheduler, &decision);)
        decision_carry_out(run, &decision);
    /* First the journal: a task can kill the whole step as soon as it starts. */
    phase_save(run, false);
    pool_send(pool);
    pool_note_scaling(pool, run->phase->task_count - pool->counts->done);
}

static void task_finish(struct phase_run *run, const struct report *report)
{
    size_t index = report->task.index;
    struct error failure;
    phase_note_result(run, index, report->data);
    if (phase_commit(run, index, report->data, &failure) < 0)
        phase_fail(run, 0, &failure);
}

static void task_falter(struct phase_run *run, const struct report *report, bool is_final)
{
    struct error failure;
    struct wire in = wire_open(report->data);
    wire_get_error(&in, &failure);
    task_event(run, is_final ? "task_failed" : "task_retried", report->task.index, failure.message);
    run->pool->status.tasks.failed += is_final;
    if (is_final)
        phase_fail(run, report->task.index, &failure);
}

static bool joins_slowest(struct phase_run *run, double seconds)
{
    size_t at = TRACE_SLOWEST - 1;
    if (seconds <= run->slowest[at])
        return false;
    for (; at && run->slowest[at - 1] < seconds; at--)
        run->slowest[at] = run->slowest[at - 1];
    run->slowest[at] = seconds;
    return true;
}

static void trace_add_explained(struct phase_run *run, const struct report *report,
                                struct trace_row row)
{
    struct buffer name = {0}, why = {0};
    if (report->outcome != TASK_DONE) {
        struct error failure;
        struct wire in = wire_open(report->data);
        wire_get_error(&in, &failure);
        buffer_format(&why, "%s", failure.message);
    } else if (run->phase->explain) {
        run->phase->explain(report->data, &name, &why);
    }
    row.name = name.size ? buffer_string(&name) : task_name(run, row.index);
    row.failure = why.size ? buffer_string(&why) : NULL;
    trace_add_row(&run->pool->trace, &row);
    buffer_release(&name);
    buffer_release(&why);
}

static void report_trace(struct phase_run *run, const struct report *report, enum verdict verdict)
{
    struct trace_row row = {report->task.index, report->worker, report->outcome,
                            .usage = report->usage};
    if (row.outcome == TASK_DONE && verdict != VERDICT_COMMIT)
        row.outcome = TASK_SUPERSEDED;
    if (row.outcome == TASK_DONE && phase_result_has_failed(run->phase, report->data))
        row.outcome = TASK_FAILED;
    if (row.outcome == TASK_FAILED || row.outcome == TASK_FALTERED ||
        (row.outcome == TASK_DONE && joins_slowest(run, row.usage.seconds)))
        trace_add_explained(run, report, row);
    else
        trace_add_row(&run->pool->trace, &row);
}

static void report_handle(struct phase_run *run, const struct report *report)
{
    struct pool *pool = run->pool;
    enum verdict verdict = scheduler_report(pool->scheduler, report->worker, report->task,
                                            report->outcome, report->usage.seconds, pool->now);
    if (verdict == VERDICT_COMMIT)
        task_finish(run, report);
    else if (verdict != VERDICT_IGNORE)
        task_falter(run, report, verdict == VERDICT_FAIL);
    if (report->task.phase != run->number)
        return;
    size_t index = report->task.index;
    if (report->outcome != TASK_DONE) /* it came back, so it has killed no worker */
        phase_note_strikes(run, index, scheduler_strikes(pool->scheduler, index));
    if (report->usage.start > 0)
        report_trace(run, report, verdict);
}

static void task_lost(void *arg, size_t worker, size_t index)
{
    struct phase_run *run = arg;
    struct trace_row row = {index,
                            worker,
                            TASK_LOST,
                            {.start = clock_unix()},
                            .name = task_name(run, index),
                            .failure = "its worker was lost"};
    trace_add_row(&run->pool->trace, &row);
}

/* Returns false once it is too late to wait for the running tasks any longer. */
static bool stop_advance(struct phase_run *run)
{
    struct pool *pool = run->pool;
    struct error interruption;
    if (pool_check_stop(pool, &interruption) == 0)
        return true;
    int signal = stop_signal_received();
    if (isinf(run->stop_time)) {
        pool_event(pool, "stopping", json_pack("{si}", "signal", signal));
        scheduler_hold(pool->scheduler);
        /* Now, since SIGKILL may soon follow. */
        phase_save(run, true);
    }
    run->stop_time = MIN(run->stop_time, pool->now + (signal == SIGUSR1 ? GRACE_SECONDS : 0));
    if (pool->now >= run->stop_time)
        scheduler_cut(pool->scheduler, 0);
    return pool->now < run->stop_time + STOPPING_SECONDS;
}

static void phase_loop(struct phase_run *run)
{
    struct pool *pool = run->pool;
    while (stop_advance(run)) {
        phase_dispatch(run);
        if (scheduler_is_settled(pool->scheduler) || !pool->counts->usable)
            return;
        struct wire in = pool_receive(pool);
        for (struct report report; pool_next_report(pool, &in, &report);)
            report_handle(run, &report);
        pool_tick(pool, task_lost, run);
        progress_show(&run->progress, pool->counts->active, pool->now);
    }
}

static int phase_start(struct phase_run *run, struct error *err)
{
    struct pool *pool = run->pool;
    const struct phase *phase = run->phase;
    struct phase_rules rules = {.task_count = phase->task_count,
                                .max_running = phase->max_running,
                                .has_side_effects = phase->has_side_effects,
                                .releases_hosts = phase->is_last && pool->run->job.submitted,
                                .arg = phase->arg,
                                .weight = phase->weight};
    run->number = scheduler_begin(pool->scheduler, &rules, clock_now());
    for (size_t i = 0; i < phase->task_count; i++)
        amount_add(phase, &run->progress.total, i);
    if (phase->restarts_counts)
        memset(&pool->status.tasks, 0, sizeof pool->status.tasks);
    pool->status.tasks.total += phase->task_count;
    snprintf(pool->status.phase, sizeof pool->status.phase, "%s", phase->label);
    TRY(phase_replay(run, err));

    size_t reused = pool->counts->done;
    trace_add_phase(&pool->trace,
                    &(struct trace_phase){phase->label, clock_unix(), phase->task_count, reused});
    pool_event(pool, "phase_started",
               json_pack("{so sI sI}", "phase", event_text(phase->label), "tasks",
                         (json_int_t)phase->task_count, "reused", (json_int_t)reused));
    pool->now = clock_now();
    run->progress.reused = run->progress.done;
    progress_start(&run->progress, pool->now);
    return 0;
}

static void workers_rest(struct pool *pool)
{
    for (size_t w = 0; w < pool->engine->worker_count; w++) {
        if (pool->links[w].has_context)
            pool_order(pool, w, &(struct order){.kind = ORDER_REST});
        pool->links[w].has_context = false;
    }
    pool_send(pool);
}

static int phase_end(struct phase_run *run, struct error *err)
{
    struct pool *pool = run->pool;
    size_t left = run->phase->task_count - pool->counts->done;
    bool was_stopped = !isinf(run->stop_time);
    progress_end(&run->progress);
    if (run->phase->is_continued && !left) {
        pool->kept_kind = run->phase->kind;
        pool->kept_context = digest_bytes(run->phase->context);
    } else {
        workers_rest(pool);
    }
    phase_save(run, was_stopped);

    if (run->failed_index != NO_FAILURE)
        return -1;
    if (left && was_stopped)
        return pool_check_stop(pool, err);
    if (!scheduler_is_settled(pool->scheduler))
        return pool_check_workers(pool, err);
    /* What a drained phase left undone is no longer planned. */
    pool->status.tasks.total -= left;
    pool_event(pool, "phase_finished",
               json_pack("{so sf sI}", "phase", event_text(run->phase->label), "seconds",
                         round((clock_now() - run->progress.start) * 1000) / 1000, "master_memory",
                         (json_int_t)resources_peak_memory()));
    return 0;
}

int pool_run(struct pool *pool, const struct phase *phase, struct error *err)
{
    TRY(pool_check_stop(pool, err));
    if (!phase->task_count)
        return 0;
    struct phase_run run = {
        .pool = pool,
        .phase = phase,
        .journal = digest_equal(phase->identity, (struct digest){0}) ? NULL : pool->journal,
        .progress.label = phase->label,
        .stop_time = INFINITY,
        .failed_index = NO_FAILURE,
        .err = err,
    };
    if (phase->kind != pool->kept_kind ||
        !digest_equal(digest_bytes(phase->context), pool->kept_context))
        workers_rest(pool);
    TRY(phase_start(&run, err));
    phase_loop(&run);
    int result = phase_end(&run, err);
    buffer_release(&run.scratch);
    return result;
}
