/* Prints results. */
#pragma once

#include "core/map/results.h"
#include "core/write/printer.h"

enum view {
    VIEW_VALUES,
    VIEW_TASKS,   /* each task's state, times and error */
    VIEW_LOGS,    /* what each attempt printed, in earlier runs too */
    VIEW_SUMMARY, /* one row */
    VIEW_FIGURES,
    VIEW_PICKLES, /* the tasks, with their values as the Python package takes them */
};

/* Fails with ERROR_USAGE. */
int view_parse(const char *name, enum view *view, struct error *err) MUST_CHECK;
int view_print(struct results *results, enum view view, struct print_target target,
               struct error *err) MUST_CHECK;

/* Prints commands' output as they wrote it, or a function's values a line each: text as it is,
 * None as nothing, and the rest as JSON. `path` is NULL for stdout. */
int plain_print_values(struct results *results, const char *path, struct error *err) MUST_CHECK;
/* Prints on stderr all else that the tasks printed in their last attempts, and their errors. */
int plain_print_messages(struct results *results, struct error *err) MUST_CHECK;
