#pragma once

#include "core/map/spec.h"
#include "orchestrator/options.h"

/* Turns --parallel and --service into how many tasks run at once and which level must admit the
 * job. Fits the workers, and a Slurm job's size and QOS, to that. */
int service_choose(const struct options *options, struct settings *settings, struct map_spec *spec,
                   struct error *err) MUST_CHECK;
