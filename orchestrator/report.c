#include "core/write/outlet.h"
#include "orchestrator/command.h"
#include "orchestrator/report/review.h"
#include "orchestrator/runs/observe.h"

static int review_write(const struct review *review, const struct options *options,
                        struct error *err)
{
    struct outlet outlet;
    int result = outlet_open(&outlet, option_text(options, OPTION_OUTPUT), err);
    if (result == 0) {
        bool as_page = option_given(options, OPTION_HTML);
        (as_page ? review_put_page : review_put_text)(review, &outlet.pending);
        result = outlet_finish(&outlet, err);
    }
    outlet_close(&outlet);
    return result;
}

static int report_on(const struct options *options, struct run *run, struct error *err)
{
    struct observation seen;
    TRY(run_observe(run, true, &seen, err));
    if (!seen.status.attempts) {
        error_set(err, ERROR_FAILED, "run %s has started no workers, so there is nothing to report",
                  run->id);
        return error_hint(err, "`fairway status` says how it stands");
    }
    struct review review;
    int result = review_make(&review, run, &seen.status, err);
    if (result == 0)
        result = review_write(&review, options, err);
    review_release(&review);
    return result;
}

static int report_run(const struct options *options, struct error *err)
{
    struct run run;
    int result = run_find_named(&run, options, err);
    if (result == 0)
        result = report_on(options, &run, err);
    run_close(&run);
    return result;
}

const struct command report_command = {
    .name = "report",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "show how a run used its workers, and what to ask for next time",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "It may still be running, and may be of any kind.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_HTML, OPTION_OUTPUT, OPTION_END},
    .examples = (const struct example[]){{"report", "a summary of the latest run"},
                                         {"report 4217 --html -o report.html",
                                          "Slurm job 4217, as a page with charts"},
                                         {0}},
    .run = report_run,
};
