#include "orchestrator/runs/plan.h"

#include "core/base/wire.h"

void launch_plan_put(struct buffer *out, const struct launch_plan *plan)
{
    wire_put(out, plan->engine);
    wire_put(out, plan->most_workers);
    wire_put(out, plan->max_requeues);
    wire_put(out, plan->launcher.count);
    for (size_t i = 0; i < plan->launcher.count; i++)
        wire_put_string(out, plan->launcher.items[i]);
}

int launch_plan_get(struct launch_plan *plan, const struct run *run, struct arena *arena,
                    struct error *err)
{
    struct wire in = wire_open(run->job.launch);
    plan->engine = wire_get(&in) == ENGINE_MPI ? ENGINE_MPI : ENGINE_LOCAL;
    plan->most_workers = wire_get(&in);
    plan->max_requeues = (unsigned)wire_get(&in);
    plan->launcher.count = wire_get_count(&in);
    plan->launcher.items = arena_new(arena, plan->launcher.count, sizeof(char *));
    for (size_t i = 0; i < plan->launcher.count; i++)
        plan->launcher.items[i] = wire_get_string(&in);
    return wire_check(&in, run->dir, err);
}
