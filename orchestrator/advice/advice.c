#include "orchestrator/advice/advice.h"

#include "core/schedule/resources.h"
#include "orchestrator/launch.h"
#include "slurm/controller.h"

enum {
    MOST_SAMPLING_WORKERS = 4, /* this may be a login node */
    USUAL_NODE_CPUS = 32,
    WHOLE_NODE = 128, /* a partition cuts it to what its nodes have */
    WORTHWHILE_SECONDS = 60,
};

/* From the smallest up. */
static const struct {
    uint64_t nodes, cpus;
} ladder[MOST_CANDIDATES] = {
    {1, 1},          {1, 4},          {1, 16},         {1, USUAL_NODE_CPUS}, {1, WHOLE_NODE},
    {2, WHOLE_NODE}, {3, WHOLE_NODE}, {5, WHOLE_NODE}, {10, WHOLE_NODE},
};

struct adviser {
    struct advice *advice;
    const struct settings *settings;
    struct partition_list partitions;
    struct job_shape least; /* its memory and time hold whatever the forecast says */
};

static bool is_pinned(const struct job_size *size, enum size_kind kind)
{
    return size->origins[kind] == ORIGIN_FLAG;
}

/* An unset origin lets a partition cut the amount to fit. */
static void size_propose(struct job_size *size, enum size_kind kind, uint64_t amount)
{
    if (is_pinned(size, kind))
        return;
    size->shape.amounts[kind] = amount;
    size->origins[kind] = ORIGIN_UNSET;
    size->shape.memory_is_per_cpu &= kind != SIZE_MEMORY;
}

static int size_fit(const struct adviser *adviser, struct job_size *size, struct error *err)
{
    struct partition site = site_partition(adviser->settings);
    TRY(job_size_fit(size, &site, err));
    if (adviser->advice->without_slurm)
        return 0;
    return job_size_fit_any(size, adviser->settings, adviser->partitions, err);
}

static int shape_choose(const struct adviser *adviser, size_t step, struct job_size *size,
                        struct error *err)
{
    const struct settings *settings = adviser->settings;
    struct setting engine = settings->engine;
    bool stays_local = engine.origin == ORIGIN_FLAG && engine.number == ENGINE_LOCAL;
    bool site_knows = settings->cpus_per_node.origin == ORIGIN_SITE;
    uint64_t cpus =
        MIN(ladder[step].cpus, site_knows ? settings->cpus_per_node.number : WHOLE_NODE);
    TRY(job_size_choose(size, settings, err));
    size_propose(size, SIZE_NODES, stays_local ? 1 : ladder[step].nodes);
    size_propose(size, SIZE_CPUS, cpus);
    size_propose(size, SIZE_MEMORY, 1);
    TRY(size_fit(adviser, size, err));
    if (!size->partition && !site_knows)
        size_propose(size, SIZE_CPUS, MIN(size->shape.amounts[SIZE_CPUS], USUAL_NODE_CPUS));
    size->engine = size->shape.amounts[SIZE_NODES] > 1 ? ENGINE_MPI : (enum engine)engine.number;
    return 0;
}

static bool is_listed(const struct advice *advice, const struct job_size *size)
{
    for (size_t i = 0; i < advice->candidate_count; i++) {
        const uint64_t *listed = advice->candidates[i].size.shape.amounts;
        if (listed[SIZE_NODES] == size->shape.amounts[SIZE_NODES] &&
            listed[SIZE_CPUS] == size->shape.amounts[SIZE_CPUS])
            return true;
    }
    return false;
}

static void candidate_forecast(const struct adviser *adviser, struct candidate *candidate)
{
    struct advice *advice = adviser->advice;
    const struct job_size *size = &candidate->size;
    size_t nodes = size->shape.amounts[SIZE_NODES], cpus = size->shape.amounts[SIZE_CPUS];
    size_t most = launch_most_workers(adviser->settings, size->engine);
    candidate->hardware = (struct hardware){
        .nodes = nodes,
        .cpus_per_node = cpus,
        .workers = MAX(MIN(most, nodes * cpus), nodes),
        .scaling = launch_scaling(adviser->settings, most),
        .has_ranks = size->engine == ENGINE_MPI,
        .assumptions = &advice->assumptions,
    };
    candidate->forecast = forecast_make(advice->workloads, advice->workload_count,
                                        &candidate->hardware, &advice->arena);
}

/* Fails if the partition cannot hold it. */
static int candidate_add(const struct adviser *adviser, size_t step, struct error *err)
{
    struct advice *advice = adviser->advice;
    struct candidate candidate = {0};
    struct job_size *size = &candidate.size;
    TRY(shape_choose(adviser, step, size, err));
    if (is_listed(advice, size))
        return 0;
    candidate_forecast(adviser, &candidate);
    double needed = candidate.forecast.node_memory;
    uint64_t memory = memory_to_ask(needed, candidate.hardware.cpus_per_node);
    uint64_t seconds = time_to_ask(candidate.forecast.seconds);
    size_propose(size, SIZE_MEMORY, MAX(memory, job_shape_node_memory(&adviser->least)));
    size_propose(size, SIZE_TIME, MAX(seconds, adviser->least.amounts[SIZE_TIME]));
    TRY(size_fit(adviser, size, err));
    uint64_t granted = job_shape_node_memory(&size->shape) << 20;
    if (granted && (double)granted < needed) {
        error_set(err, ERROR_USAGE, "the job may need %s of memory on a node, but can have only %s",
                  size_text((uint64_t)needed).text, size_text(granted).text);
        return error_hint(err, "allow more memory or fewer CPUs, or choose another --partition");
    }
    struct error unknown;
    if (advice->without_slurm ||
        controller_estimate_start(size, adviser->settings, &candidate.start, &unknown) < 0)
        candidate.start = 0;
    advice->candidates[advice->candidate_count++] = candidate;
    return 0;
}

static bool ends_in_time(const struct candidate *candidate)
{
    return candidate->forecast.seconds < (double)candidate->size.shape.amounts[SIZE_TIME];
}

static double seconds_to_end(const struct candidate *candidate, time_t now)
{
    return MAX(difftime(candidate->start, now), 0) + candidate->forecast.seconds;
}

/* A larger allocation has to end the job a fifth and a minute sooner, the queue included, and gain
 * a larger factor in time than it loses in core-hours. */
static bool pays_off(const struct candidate *larger, const struct candidate *smaller, time_t now)
{
    double sooner = seconds_to_end(larger, now), later = seconds_to_end(smaller, now);
    return later - sooner >= MAX(WORTHWHILE_SECONDS, later / 5) &&
           sooner * candidate_core_hours(larger) <= later * candidate_core_hours(smaller);
}

static const struct candidate *best_of(const struct advice *advice)
{
    const struct candidate *best = advice->candidates;
    time_t now = time(NULL);
    for (size_t i = 1; i < advice->candidate_count; i++) {
        const struct candidate *next = &advice->candidates[i];
        if (pays_off(next, best, now) || (!ends_in_time(best) && ends_in_time(next)))
            best = next;
    }
    return best;
}

static int tables_measure(struct advice *advice, const struct config *config, size_t times,
                          struct error *err)
{
    size_t workers = setting_or(config->settings.workers, resources_default_workers());
    size_t allowed = setting_or(config->settings.login_node_workers, MOST_SAMPLING_WORKERS);
    advice->workload_count = config->table_count;
    advice->workloads = arena_new(&advice->arena, config->table_count, sizeof *advice->workloads);
    for (size_t i = 0; i < config->table_count; i++) {
        struct sample_request request = {&config->tables[i], MIN(workers, allowed), times};
        TRY(workload_measure(&request, &advice->arena, &advice->workloads[i], err));
    }
    workers = MIN(workers, resources_cpus());
    advice->here.hardware = (struct hardware){1, workers, .workers = workers};
    advice->here.forecast = forecast_make(advice->workloads, advice->workload_count,
                                          &advice->here.hardware, &advice->arena);
    return 0;
}

/* What a user's own code needs cannot be told, so it keeps what `submit` would ask for anyway. */
static int transformations_allow_for(struct adviser *adviser, const struct config *config,
                                     struct error *err)
{
    struct job_size usual;
    TRY(job_size_choose(&usual, adviser->settings, err));
    for (size_t i = 0; i < config->table_count; i++) {
        if (!config->tables[i].transformation.script)
            continue;
        message_print("%s: its transformation is not counted, so the memory and the time limit "
                      "are not cut below those of a plain `submit`",
                      config->tables[i].name);
        adviser->least = usual.shape;
    }
    return 0;
}

int advice_make(struct advice *advice, const struct config *config, const struct options *options,
                struct error *err)
{
    *advice = (struct advice){.assumptions = assumptions_of(&config->settings)};
    struct adviser adviser = {advice, .settings = &config->settings};
    TRY(transformations_allow_for(&adviser, config, err));
    if (controller_list_partitions(&adviser.partitions, &advice->arena, err) < 0)
        advice->without_slurm = arena_format(&advice->arena, "%s", err->message);
    TRY(tables_measure(advice, config, option_number(options, OPTION_TIMES_INPUT, 1), err));

    /* If none fits, the smallest one's failure says the most. */
    struct error later;
    for (size_t step = 0; step < COUNT_OF(ladder); step++)
        candidate_add(&adviser, step, step ? &later : err);
    if (!advice->candidate_count)
        return -1;
    advice->best = best_of(advice);
    return 0;
}

void advice_release(struct advice *advice)
{
    arena_release(&advice->arena);
}

static int sizes_lay_over(struct config *config, const struct job_size *size, struct error *err)
{
    struct settings *settings = &config->settings;
    struct setting *targets[SIZE_COUNT] = {&settings->nodes, &settings->cpus_per_node,
                                           &settings->mem_per_node, &settings->time};
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++) {
        uint64_t amount = size->shape.amounts[kind];
        if (!is_pinned(size, kind))
            *targets[kind] = (struct setting){
                ORIGIN_PLAN, arena_format(&config->arena, "%s", amount_text(kind, amount).text),
                amount};
    }
    return settings_choose_memory(settings, err);
}

int advice_take(struct config *config, const struct options *options, struct error *err)
{
    struct advice advice;
    int result = advice_make(&advice, config, options, err);
    if (result == 0) {
        message_print("by a sample, the job should take about %s; `fairway plan` has the details",
                      duration_text(advice.best->forecast.seconds).text);
        result = sizes_lay_over(config, &advice.best->size, err);
    }
    advice_release(&advice);
    return result;
}
