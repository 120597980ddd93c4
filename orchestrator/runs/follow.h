/* Waiting for a run that another process carries out. */
#pragma once

#include <stdio.h>

#include "orchestrator/runs/observe.h"

struct follow {
    FILE *log;       /* gets what the run prints meanwhile; may be NULL */
    bool from_start; /* and what it has printed so far */
    double timeout;  /* seconds; 0 for none */
};

/* Returns when the run has ended, and says how in `seen`. Fails if the time runs out first. */
int run_await(struct run *run, struct follow follow, struct observation *seen,
              struct error *err) MUST_CHECK;
/* The same, but fails with the run's own error unless it succeeded. The log's copy of that error
 * is held back, since the caller reports it. */
int run_follow(struct run *run, struct follow follow, struct error *err) MUST_CHECK;
