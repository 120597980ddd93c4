#include "orchestrator/runs/ending.h"

#include <jansson.h>

#include "core/base/message.h"

static void end_record(struct run *run, enum run_state state, const char *cause,
                       const struct error *failure)
{
    struct error unrecorded;
    if (run_status_end(run, state, failure, cause, &unrecorded) < 0)
        message_print("the run's end is not recorded: %s", unrecorded.message);
}

int run_succeed(struct run *run)
{
    end_record(run, RUN_SUCCEEDED, NULL, NULL);
    return 0;
}

int run_fail(struct run *run, enum run_state state, const char *cause, struct error *err)
{
    end_record(run, state, cause, err);
    return -1;
}

enum run_state ending_explain(enum job_end end, const char *detail, struct error *err)
{
    error_set(err, ERROR_INTERRUPTED, "the run stopped before its end: %s%s%s", job_end_cause(end),
              detail ? "; " : "", detail ? detail : "");
    error_hint(err, "%s", job_end_advice(end));
    return end == JOB_END_CANCELLED ? RUN_CANCELLED : RUN_FAILED;
}

int run_fail_by(struct run *run, enum job_end end, const char *detail, struct error *err)
{
    return run_fail(run, ending_explain(end, detail, err), job_end_cause(end), err);
}

int run_requeue_note(struct run *run, struct run_status *status, enum job_end end,
                     struct error *err)
{
    status->state = RUN_PENDING;
    status->error.kind = ERROR_NONE;
    status->pid = 0;
    status->requeues++;
    TRY(run_status_save(run, status, err));
    run_event(run, "requeued",
              json_pack("{sssi}", "cause", job_end_cause(end), "count", status->requeues));
    return 0;
}
