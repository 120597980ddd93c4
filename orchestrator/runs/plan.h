/* What launch decided for a run, kept in its record for the process that carries it out. */
#pragma once

#include "core/base/memory.h"
#include "core/config/settings.h"
#include "core/schedule/run_record.h"

struct launch_plan {
    enum engine engine;
    size_t most_workers;
    unsigned max_requeues;
    struct string_list launcher;
};

void launch_plan_put(struct buffer *out, const struct launch_plan *plan);
/* The plan points into `run` and `arena`. */
int launch_plan_get(struct launch_plan *plan, const struct run *run, struct arena *arena,
                    struct error *err) MUST_CHECK;
