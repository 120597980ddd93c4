/* Which allocation a project's ingest should ask for: what `plan` prints, and --auto-size takes. */
#pragma once

#include <time.h>

#include "core/forecast/forecast.h"
#include "orchestrator/options.h"
#include "slurm/sizing.h"

struct candidate {
    struct job_size size;
    struct hardware hardware;
    struct forecast forecast;
    time_t start; /* Slurm's estimate; 0 if there is none */
};

enum { MOST_CANDIDATES = 9 };

struct advice {
    struct workload *workloads; /* by table */
    size_t workload_count;
    struct assumptions assumptions;
    const char *without_slurm; /* why no limits were checked, or NULL */

    struct candidate here; /* this machine; it has no size */
    struct candidate candidates[MOST_CANDIDATES];
    size_t candidate_count;
    const struct candidate *best;
    struct arena arena;
};

/* Samples each table. A size that a flag gave holds for every candidate. The advice must not move;
 * release it whether or not this fails. */
int advice_make(struct advice *advice, const struct config *config, const struct options *options,
                struct error *err) MUST_CHECK;
void advice_release(struct advice *advice);

void advice_print(const struct advice *advice);
void advice_print_json(const struct advice *advice);

/* Lays the best candidate's sizes over the config's settings. */
int advice_take(struct config *config, const struct options *options, struct error *err) MUST_CHECK;

static inline double candidate_core_hours(const struct candidate *candidate)
{
    const struct hardware *hardware = &candidate->hardware;
    return candidate->forecast.seconds / 3600 * (double)(hardware->nodes * hardware->cpus_per_node);
}
