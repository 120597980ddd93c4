/* `fairway apply` as a child process, for the programs that offer it through SQL and REST. */
#pragma once

#include <jansson.h>

#include "core/base/process.h"

struct apply_call {
    const char *mode;
    /* By apply's names, without the dashes. A list repeats an option, and null leaves it out. */
    json_t *options;
    const char *folder;  /* where the function runs; NULL: here */
    const char *scratch; /* an absolute, private folder, for the parameters: `ps` shows arguments */
    int out, err;        /* as in process_options */
};

/* Keeps no copy of results that were printed. Until process_release, the child gets SIGTERM if this
 * process ends, however it ends. */
int apply_call_start(struct process *child, const struct apply_call *call,
                     struct error *err) MUST_CHECK;

/* Whether apply takes this value of --table for a file, and not for one of the project's tables. */
bool apply_names_file(const char *source);
