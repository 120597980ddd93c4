#include "core/forecast/forecast.h"

#include "core/base/parallel.h"
#include "core/ingest/inventory.h"
#include "core/schedule/simulation.h"

#define REPORT_SECONDS 20e-6 /* that the master spends on a task, its journal included */
#define RANK_LATENCY_SECONDS 1e-3
#define THREAD_LATENCY_SECONDS 20e-6

enum { RANK_BYTES = 32 << 20 };

struct assumptions assumptions_of(const struct settings *settings)
{
    return (struct assumptions){
        .filesystem_bytes_per_second =
            (double)setting_or(settings->filesystem_mb_per_s, 10000) * 1e6,
        .node_bytes_per_second = (double)setting_or(settings->node_mb_per_s, 5000) * 1e6,
        .trip_seconds = (double)setting_or(settings->metadata_microseconds, 500) / 1e6,
        .cpu_speed = (double)setting_or(settings->cpu_percent, 100) / 100,
        .start_seconds = (double)setting_or(settings->start_seconds, 5),
    };
}

/* Reading ahead and writing behind overlap the transfers with the computing. */
static double task_seconds_summed(const struct hardware *hardware, struct work work, size_t tasks)
{
    const struct assumptions *assumed = hardware->assumptions;
    if (!assumed)
        return work.seconds_here;
    size_t running = MIN(tasks, hardware->nodes * hardware->cpus_per_node);
    size_t nodes = (running + hardware->cpus_per_node - 1) / hardware->cpus_per_node;
    double bandwidth =
        MIN(assumed->filesystem_bytes_per_second, assumed->node_bytes_per_second * (double)nodes);
    return MAX(work.cpu_seconds / assumed->cpu_speed, work.bytes / bandwidth * (double)running) +
           work.trips * assumed->trip_seconds;
}

static double master_seconds(const struct hardware *hardware, const struct stage *stage)
{
    const struct assumptions *assumed = hardware->assumptions;
    if (!assumed)
        return stage->work.seconds_here;
    return stage->work.cpu_seconds / assumed->cpu_speed +
           stage->work.trips * assumed->trip_seconds / (double)parallel_width(stage->task_count);
}

struct task_costs {
    double seconds; /* in all */
    size_t count;
    const double *shares;
};

static double task_cost(void *arg, size_t index, size_t worker)
{
    (void)worker;
    const struct task_costs *costs = arg;
    return costs->seconds * (costs->shares ? costs->shares[index] : 1 / (double)costs->count);
}

static uint64_t task_weight(void *arg, size_t index)
{
    return (uint64_t)(task_cost(arg, index, 0) * 1e9) + 1;
}

static size_t tasks_of(const struct hardware *hardware, const struct stage *stage)
{
    if (stage->place == STAGE_EITHER && hardware->nodes > 1)
        return (stage->task_count + INVENTORY_TASK_FILES - 1) / INVENTORY_TASK_FILES;
    return stage->place == STAGE_WORKERS ? stage->task_count : 0;
}

static struct stage_forecast stage_play(struct simulation *simulation,
                                        const struct hardware *hardware, const struct stage *stage)
{
    double start = simulation_totals(simulation).seconds;
    size_t tasks = tasks_of(hardware, stage);
    if (tasks) {
        struct task_costs costs = {task_seconds_summed(hardware, stage->work, tasks), tasks,
                                   stage->shares};
        struct phase_rules rules = {.task_count = tasks, .arg = &costs, .weight = task_weight};
        simulation_run(simulation, &(struct simulated_phase){rules, .cost = task_cost});
    } else {
        simulation_wait(simulation, master_seconds(hardware, stage));
    }
    return (struct stage_forecast){.name = stage->name,
                                   .task_count = tasks,
                                   .seconds = simulation_totals(simulation).seconds - start,
                                   .trips = stage->work.trips};
}

static size_t even_share(size_t whole, size_t parts, size_t part)
{
    return whole / parts + (part < whole % parts);
}

static struct simulation *simulation_of(const struct hardware *hardware, struct arena *arena)
{
    struct worker_shape *shapes = arena_new(arena, hardware->workers, sizeof *shapes);
    for (size_t host = 0, w = 0; host < hardware->nodes; host++) {
        size_t count = even_share(hardware->workers, hardware->nodes, host);
        for (size_t i = 0; i < count; i++)
            shapes[w++] =
                (struct worker_shape){even_share(hardware->cpus_per_node, count, i), host};
    }
    return simulation_create(&(struct simulated_cluster){
        shapes, hardware->workers, hardware->scaling,
        hardware->has_ranks ? RANK_LATENCY_SECONDS : THREAD_LATENCY_SECONDS, REPORT_SECONDS,
        .skips_ticks = true});
}

/* That of the master's node. */
static double node_memory(const struct hardware *hardware, const struct workload *workload)
{
    size_t most_tasks = 0;
    for (size_t i = 0; i < workload->stage_count; i++)
        most_tasks = MAX(most_tasks, tasks_of(hardware, &workload->stages[i]));
    size_t ranks = hardware->has_ranks ? even_share(hardware->workers, hardware->nodes, 0) + 1 : 0;
    return workload->master_memory + (double)ranks * RANK_BYTES +
           workload->slot_memory * (double)MIN(hardware->cpus_per_node, most_tasks);
}

struct forecast forecast_make(const struct workload *workloads, size_t count,
                              const struct hardware *hardware, struct arena *arena)
{
    size_t stage_count = 0;
    for (size_t i = 0; i < count; i++)
        stage_count += workloads[i].stage_count;
    struct forecast forecast = {.stages = arena_new(arena, stage_count, sizeof *forecast.stages)};

    struct simulation *simulation = simulation_of(hardware, arena);
    if (hardware->assumptions)
        simulation_wait(simulation, hardware->assumptions->start_seconds);
    double cpu_seconds = 0;
    for (const struct workload *workload = workloads; workload < workloads + count; workload++) {
        for (size_t i = 0; i < workload->stage_count; i++) {
            struct stage_forecast *stage = &forecast.stages[forecast.stage_count++];
            *stage = stage_play(simulation, hardware, &workload->stages[i]);
            stage->table = workload->table;
            cpu_seconds += stage->task_count ? workload->stages[i].work.cpu_seconds : 0;
        }
        forecast.node_memory = MAX(forecast.node_memory, node_memory(hardware, workload));
    }
    struct simulation_totals totals = simulation_totals(simulation);
    forecast.seconds = totals.seconds;
    forecast.busy = totals.utilisation;
    cpu_seconds /= hardware->assumptions ? hardware->assumptions->cpu_speed : 1;
    forecast.cpu_use =
        cpu_seconds / totals.seconds / (double)(hardware->nodes * hardware->cpus_per_node);
    simulation_destroy(simulation);
    return forecast;
}
