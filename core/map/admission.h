/* Limits how many of a user's jobs run at a service level at once, with no daemon. A level has a
 * lock for each place, under $XDG_STATE_HOME/fairway (by default in ~/.local/state), so the limit
 * holds across projects and across the hosts that share that folder. */
#pragma once

#include "core/base/lock.h"
#include "core/schedule/pool.h"

/* Waits for one of `places`, or until the run is stopped. A dead holder's place is free. */
struct lock *admission_await(struct pool *pool, const char *level, size_t places,
                             struct error *err);
