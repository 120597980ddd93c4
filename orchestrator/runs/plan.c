#include "orchestrator/runs/plan.h"

#include "core/base/wire.h"

void launch_plan_put(struct buffer *out, const struct launch_plan *plan)
{
    wire_put(out, plan->engine);
    wire_put(out, plan->most_workers);
    wire_put(out, plan->max_requeues);
    string_list_put(out, plan->launcher);
}

int launch_plan_get(struct launch_plan *plan, const struct run *run, struct arena *arena,
                    struct error *err)
{
    struct wire in = wire_open(run->job.launch);
    plan->engine = wire_get(&in) == ENGINE_MPI ? ENGINE_MPI : ENGINE_LOCAL;
    plan->most_workers = wire_get(&in);
    plan->max_requeues = (unsigned)wire_get(&in);
    plan->launcher = string_list_get(&in, arena);
    return wire_check(&in, run->dir, err);
}
