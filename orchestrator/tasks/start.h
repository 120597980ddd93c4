/* What map, apply and retry share: the options, starting or resuming the job, and showing its
 * results. */
#pragma once

#include "core/map/spec.h"
#include "core/map/views.h"
#include "orchestrator/options.h"

#define SHOW_OPTIONS OPTION_SHOW, OPTION_FORMAT, OPTION_OUTPUT
/* Those that a retry takes over from the run before it. */
#define PLACE_OPTIONS OPTION_ENGINE, OPTION_WITH_SPARK, OPTION_SLURM, SIZING_OPTIONS
#define LIMIT_OPTIONS OPTION_MAX_RETRY, OPTION_TASK_TIMEOUT
#define KEPT_OPTIONS                                                                   \
    PLACE_OPTIONS, LIMIT_OPTIONS, OPTION_WORKERS, OPTION_MAX_WORKERS, OPTION_PARALLEL, \
        OPTION_SERVICE

struct showing {
    enum view view;
    struct print_target target;
    bool names_format;
};

int showing_choose(struct showing *showing, const struct options *options,
                   struct error *err) MUST_CHECK;
int showing_print(const struct showing *showing, struct results *results,
                  struct error *err) MUST_CHECK;

/* Set `command`, `options` and `config`, which the start then owns. */
struct start {
    const char *command;
    const struct options *options;
    struct config *config;

    struct map_spec spec;
    struct showing showing;
    const char *work;
    bool is_draft;          /* no run has the work folder yet */
    struct buffer identity; /* the caller adds what its tasks depend on */
};

/* Takes the function and its parameters from the options, and makes a work folder. */
int start_draft(struct start *start, struct error *err) MUST_CHECK;
/* Runs the job and shows its results, as the options say. A draft gives way to the work of an
 * interrupted run with the same identity. */
int start_run(struct start *start, struct error *err) MUST_CHECK;
void start_release(struct start *start);
