#include <inttypes.h>
#include <jansson.h>

#include "core/base/clock.h"
#include "orchestrator/command.h"
#include "orchestrator/runs/observe.h"

static void status_print_json(const struct run *run, const struct observation *seen)
{
    json_t *object = run_status_json(run, &seen->status);
    if (seen->note.text[0])
        json_object_set_new(object, "note", event_text(seen->note.text));
    json_dumpf(object, stdout, JSON_REAL_PRECISION(13));
    putchar('\n');
    json_decref(object);
}

static void progress_print(const struct run_status *status)
{
    double until = status->ended > 0 ? status->ended : status->updated;
    if (status->state == RUN_RUNNING)
        until = clock_unix();
    printf("time     %s\n", duration_text(until - status->started).text);
    if (status->state != RUN_SUCCEEDED && status->phase[0])
        printf("phase    %s\n", status->phase);
    printf("tasks    %" PRIu64 " of %" PRIu64 " done, %" PRIu64 " reused, %" PRIu64 " failed\n",
           status->tasks.done, status->tasks.total, status->tasks.reused, status->tasks.failed);
    printf("workers  %zu allocated, %zu active at the peak", status->workers.allocated,
           status->workers.peak_active);
    if (status->state == RUN_RUNNING)
        printf(", %zu now", status->workers.active);
    if (status->workers.lost)
        printf(", %zu lost", status->workers.lost);
    putchar('\n');
    if (status->attempts > 1 || status->requeues)
        printf("starts   %u, with %u requeue%s\n", status->attempts, status->requeues,
               plural(status->requeues));
}

static void status_print(const struct run *run, const struct observation *seen)
{
    const struct run_status *status = &seen->status;
    const char *state = run_state_name(status->state);
    printf("run      %s (%s)\n", run->id, run->job.kind);
    if (run->slurm_job_id)
        printf("job      %" PRIu64 "\n", run->slurm_job_id);
    if (status->cause[0] && strcmp(status->cause, state) != 0)
        printf("state    %s: %s\n", state, status->cause);
    else
        printf("state    %s\n", state);
    if (seen->note.text[0])
        printf("note     %s\n", seen->note.text);
    if (status->started > 0)
        progress_print(status);
    if (status->state != RUN_FAILED)
        return;
    printf("error    %s\n", status->error.message);
    if (status->error.hint[0])
        printf("hint     %s\n", status->error.hint);
}

static int status_run(const struct options *options, struct error *err)
{
    struct run run;
    struct observation seen;
    int result = run_find_named(&run, options, err);
    if (result == 0 && (result = run_observe(&run, true, &seen, err)) == 0)
        (option_given(options, OPTION_JSON) ? status_print_json : status_print)(&run, &seen);
    run_close(&run);
    return result;
}

const struct command status_command = {
    .name = "status",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "show how a run stands, or why it ended",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "The exit code is 0 whatever the run's state: `wait` gives the run's own.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_JSON, OPTION_END},
    .examples = (const struct example[]){{"status", "the latest run"},
                                         {"status 4217 --json", "Slurm job 4217, for a script"},
                                         {0}},
    .run = status_run,
};
