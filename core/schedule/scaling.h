#pragma once

#include <stddef.h>

/* How many workers are active: `initial` at the start, up to `max` with a backlog, and down to
 * `min` without one. The workers that exist cap all three. Zeros turn scaling off: every worker
 * stays active, and no node is given back. */
struct scaling {
    size_t min, max, initial;
};
