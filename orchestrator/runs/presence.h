/* How the process that carries out a run and those that look at it reach each other. They use
 * files in the run's folder, since they may be on different hosts. */
#pragma once

#include "core/schedule/run_status.h"

/* A thread that shows that this process lives, and sends it SIGTERM once the run is cancelled. */
struct presence;

/* Names this process in `status`, for the caller to save. */
struct presence *presence_start(const struct run *run, struct run_status *status,
                                struct error *err);
/* Accepts NULL. */
void presence_stop(struct presence *presence);

/* Whether the run's process is known to have ended. On another host that takes two minutes. */
bool presence_is_lost(const struct run *run, const struct run_status *status);

int run_request_cancel(const struct run *run, struct error *err) MUST_CHECK;
bool run_is_cancelled(const struct run *run);
