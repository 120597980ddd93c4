/* Overlaps many small file operations, each of which may be a trip to a metadata server. */
#pragma once

#include <stddef.h>

#include "core/base/error.h"

/* Calls `step` for each index below `count`, in any order, on a few threads if there are enough
 * to pay for them. After a failure no more steps start, and one failure is reported. */
int parallel_for(size_t count, int (*step)(void *arg, size_t index, struct error *err), void *arg,
                 struct error *err) MUST_CHECK;
/* How many steps of `count` run at once. */
size_t parallel_width(size_t count);
