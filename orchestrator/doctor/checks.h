/* The checks of `fairway doctor`. doctor.c lists them in order, and prints what they find. */
#pragma once

#include "core/base/process.h"
#include "orchestrator/options.h"

enum health {
    HEALTH_BROKEN = -1, /* so that a failed call can be passed up */
    HEALTH_GOOD,
    HEALTH_LACKING,    /* something optional is not there */
    HEALTH_NOT_CHECKED /* it does not apply, or needs what an earlier check found wanting */
};

/* What earlier checks have learnt, for later ones. */
struct checkup {
    const struct options *options;
    struct config *config; /* NULL if it does not load */
    bool has_controller, has_libslurm, has_mpi;
    struct string_list markers; /* a new file in each folder that jobs write to */

    struct capture capture; /* for any check to run a program with */
    struct arena arena;
};

/* Each returns an enum health. It says what it found in the message of `finding`, and unless all is
 * well, the fix in its hint. */
typedef int check(struct checkup *checkup, struct error *finding);

check check_config, check_folders, check_mpi, check_duckdb, check_python; /* machine.c */
check check_slurm, check_libslurm, check_sizes, check_pmix, check_launch; /* cluster.c */

/* Fills `finding`, and returns `health`. `fix` may be NULL. */
int finding_set(struct error *finding, enum health health, const char *fix, const char *format, ...)
    PRINTF_LIKE(4);
/* The buffer's text without the line ends after it. */
const char *output_text(struct buffer *output);
