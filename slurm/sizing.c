#include "slurm/sizing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/memory.h"
#include "core/schedule/resources.h"

enum { GIB = 1024, HOUR = 3600 };

struct size_names {
    const char *label, *flag, *key;
};

static const struct {
    struct size_names names;
    uint64_t defaults[2]; /* by engine */
} sizes[SIZE_COUNT] = {
    [SIZE_NODES] = {{"nodes", "--slurm-nodes", "nodes"}, {1, 2}},
    [SIZE_CPUS] = {{"CPUs per node", "--slurm-cpus", "cpus_per_node"}, {4, 32}},
    [SIZE_MEMORY] = {{"memory per node", "--slurm-mem", "mem_per_node"}, {16 * GIB, 200 * GIB}},
    [SIZE_TIME] = {{"time limit", "--slurm-time", "time"}, {24 * HOUR, 24 * HOUR}},
};

static struct size_names size_names(const struct job_size *size, enum size_kind kind)
{
    if (kind == SIZE_MEMORY && size->shape.memory_is_per_cpu)
        return (struct size_names){"memory per CPU", "--mem-per-cpu", "mem_per_cpu"};
    return sizes[kind].names;
}

struct short_text amount_text(enum size_kind kind, uint64_t amount)
{
    struct short_text out;
    if (kind == SIZE_TIME)
        snprintf(out.text, sizeof out.text, "%02" PRIu64 ":%02d:%02d", amount / HOUR,
                 (int)(amount / 60 % 60), (int)(amount % 60));
    else if (kind == SIZE_MEMORY && amount > 0)
        snprintf(out.text, sizeof out.text, "%" PRIu64 "%c", amount % GIB ? amount : amount / GIB,
                 amount % GIB ? 'M' : 'G');
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, amount);
    return out;
}

uint64_t time_limit_margin(uint64_t limit)
{
    return MIN(MAX(limit / 20, 15), 300);
}

struct partition site_partition(const struct settings *settings)
{
    static const struct node_size endless = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const struct limits *limits = &settings->limits;
    return (struct partition){.is_up = true,
                              .max_nodes = limits->nodes.number,
                              .max_cpus = limits->cpus_per_node.number,
                              .max_memory = limits->mem_per_node.number,
                              .max_seconds = limits->time.number,
                              .sizes = &endless,
                              .size_count = 1};
}

uint64_t memory_to_ask(double needed_bytes, uint64_t cpus)
{
    double bytes = MAX(1.25 * needed_bytes, (double)cpus * LEAST_SLOT_MEMORY);
    return (uint64_t)ceil(bytes / (1 << 30)) * GIB;
}

uint64_t time_to_ask(double seconds)
{
    const double step = 5 * 60;
    return (uint64_t)((ceil(2 * seconds / step) + 1) * step);
}

struct short_text job_shape_flags(const struct job_shape *shape)
{
    struct short_text out;
    struct job_size size = {.shape = *shape};
    size_t used = 0;
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%s %.32s",
                                 kind ? " " : "", size_names(&size, kind).flag,
                                 amount_text(kind, shape->amounts[kind]).text);
    return out;
}

int job_size_choose(struct job_size *size, const struct settings *settings, struct error *err)
{
    struct setting engine = settings->engine;
    struct setting nodes = settings->nodes;
    if (engine.origin != ORIGIN_UNSET && engine.number == ENGINE_LOCAL && nodes.number > 1) {
        if (nodes.origin == ORIGIN_FLAG && engine.origin == ORIGIN_FLAG) {
            error_set(err, ERROR_USAGE, "the local engine runs on one node, not %s", nodes.text);
            return error_hint(err, "leave out --engine local to use the MPI engine");
        }
        if (engine.origin > nodes.origin)
            nodes = (struct setting){0};
    }
    bool per_cpu = settings->mem_per_cpu.origin != ORIGIN_UNSET;
    const struct setting given[SIZE_COUNT] = {
        nodes, settings->cpus_per_node, per_cpu ? settings->mem_per_cpu : settings->mem_per_node,
        settings->time};
    *size = (struct job_size){.engine = nodes.number > 1 ? ENGINE_MPI : (enum engine)engine.number,
                              .shape.memory_is_per_cpu = per_cpu};
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++) {
        size->shape.amounts[kind] = setting_or(given[kind], sizes[kind].defaults[size->engine]);
        size->origins[kind] = given[kind].origin;
    }
    struct partition site = site_partition(settings);
    /* 0 asks for all that a node has, which may be any amount. */
    if (site.max_memory && size->shape.amounts[SIZE_MEMORY] == 0)
        return error_set(err, ERROR_USAGE,
                         "all of a node's memory is outside the site's limits.mem_per_node: at "
                         "most %s",
                         amount_text(SIZE_MEMORY, site.max_memory).text);
    return job_size_fit(size, &site, err);
}

static struct short_text origin_text(enum origin origin, struct size_names names,
                                     const char *when_unset)
{
    struct short_text out;
    if (origin == ORIGIN_FLAG)
        snprintf(out.text, sizeof out.text, "flag %s", names.flag);
    else if (origin == ORIGIN_DOCTOR)
        snprintf(out.text, sizeof out.text, "for doctor --launch");
    else if (origin == ORIGIN_PLAN)
        snprintf(out.text, sizeof out.text, "--auto-size");
    else if (origin == ORIGIN_UNSET || origin == ORIGIN_SERVICE)
        snprintf(out.text, sizeof out.text, "%s", origin ? "service level" : when_unset);
    else
        snprintf(out.text, sizeof out.text, "%sconfig, slurm.%s",
                 origin == ORIGIN_SITE ? "site " : "", names.key);
    return out;
}

static struct short_text size_origin_text(const struct job_size *size, enum size_kind kind)
{
    return origin_text(size->origins[kind], size_names(size, kind),
                       size->engine == ENGINE_MPI ? "fallback for the MPI engine" : "default");
}

/* `partition` is NULL for the site's limits. */
static struct short_text limit_text(const char *partition, enum size_kind kind)
{
    struct short_text out;
    if (partition)
        snprintf(out.text, sizeof out.text, "partition %s", partition);
    else
        snprintf(out.text, sizeof out.text, "the site's limits.%s", sizes[kind].names.key);
    return out;
}

static int size_refuse(const struct job_size *size, enum size_kind kind, const char *bound,
                       uint64_t limit, struct error *err)
{
    struct size_names names = size_names(size, kind);
    error_set(err, ERROR_USAGE, "%s: %s (%s) is outside %s%s: %s %s", names.label,
              amount_text(kind, size->shape.amounts[kind]).text, size_origin_text(size, kind).text,
              size->partition ? "the limit of " : "", limit_text(size->partition, kind).text, bound,
              amount_text(kind, limit).text);
    return error_hint(err, "give %s %s%s", names.flag, amount_text(kind, limit).text,
                      size->partition ? ", or choose another --partition" : "");
}

static bool size_is_users(const struct job_size *size, enum size_kind kind)
{
    return size->origins[kind] >= ORIGIN_CONFIG;
}

/* The most that a default may be. Memory past the per-CPU limit would make Slurm add CPUs. */
static uint64_t default_most(const struct partition *partition, const struct job_shape *shape,
                             enum size_kind kind)
{
    uint64_t most = partition_most(partition, *shape, kind);
    uint64_t cpus = shape->memory_is_per_cpu ? 1 : shape->amounts[SIZE_CPUS];
    if (kind == SIZE_MEMORY && partition->max_memory_per_cpu)
        return MIN(most, partition->max_memory_per_cpu * cpus);
    return most;
}

int job_size_fit(struct job_size *size, const struct partition *partition, struct error *err)
{
    /* Sizes join the smallest job one at a time, the user's first, so defaults give way to them. */
    static const enum size_kind users_order[] = {SIZE_CPUS, SIZE_MEMORY, SIZE_NODES, SIZE_TIME};
    struct job_shape shape = {{[SIZE_NODES] = 1, [SIZE_CPUS] = 1}, size->shape.memory_is_per_cpu};
    size->partition = partition->name;
    if (!partition_admits(partition, &shape))
        return error_set(err, ERROR_USAGE, "partition %s has no nodes", partition->name);
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        enum size_kind kind = users_order[i];
        if (!size_is_users(size, kind))
            continue;
        shape.amounts[kind] = size->shape.amounts[kind];
        if (!partition_admits(partition, &shape))
            return size_refuse(size, kind, "at most", partition_most(partition, shape, kind), err);
    }
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++) {
        if (size_is_users(size, kind))
            continue;
        uint64_t wanted = shape.amounts[kind] = size->shape.amounts[kind];
        shape.amounts[kind] = default_most(partition, &shape, kind);
        if (shape.amounts[kind] < wanted) {
            size->cut_from[kind] = MAX(size->cut_from[kind], wanted);
            size->cut_by[kind] = partition->name;
        }
    }
    size->shape = shape;
    if (shape.amounts[SIZE_NODES] < partition->min_nodes)
        return size_refuse(size, SIZE_NODES, "at least", partition->min_nodes, err);
    return 0;
}

/* An empty name stands for the default partition. */
static const struct partition *partition_find(struct partition_list partitions, struct bytes name,
                                              struct error *err)
{
    struct buffer known = {0};
    const struct partition *found = NULL;
    for (size_t i = 0; i < partitions.count; i++) {
        const struct partition *partition = &partitions.items[i];
        if (name.size ? bytes_equal(name, bytes_of(partition->name)) : partition->is_default)
            found = partition;
        buffer_format(&known, "%s%s", i ? ", " : "", partition->name);
    }
    if (!found) {
        error_set(err, ERROR_USAGE, "this cluster has no partition %s", quoted_text(name).text);
        error_hint(err, "give --partition one of: %s", buffer_string(&known));
    }
    buffer_release(&known);
    return found;
}

int job_size_fit_any(struct job_size *size, const struct settings *settings,
                     struct partition_list partitions, struct error *err)
{
    const char *names = settings->partition.text;
    if (!names && !(names = getenv("SBATCH_PARTITION")))
        names = "";
    for (;; names++) {
        struct bytes name = {names, strcspn(names, ",")};
        const struct partition *partition = partition_find(partitions, name, err);
        /* Where there is no default, the site's submit plug-in may choose. */
        if (!partition)
            return name.size ? -1 : 0;
        struct job_size fitted = *size;
        if (job_size_fit(&fitted, partition, err) == 0) {
            if (!partition->is_up)
                message_print("partition %s is not up, so the job cannot start yet",
                              partition->name);
            *size = fitted;
            return 0;
        }
        if (!*(names += name.size))
            return -1;
    }
}

static void line_print(const char *label, const char *value, const char *origin)
{
    fprintf(stderr, "  %-16s %-9s (%s)\n", label, value, origin);
}

static void setting_print(struct setting setting, struct size_names names)
{
    if (setting.text)
        line_print(names.label, setting.text, origin_text(setting.origin, names, "").text);
}

void job_size_print(const struct job_size *size, const struct settings *settings)
{
    message_print("a Slurm job on the %s engine:", size->engine == ENGINE_MPI ? "MPI" : "local");
    struct buffer origin = {0};
    for (enum size_kind kind = 0; kind < SIZE_COUNT; kind++) {
        origin.size = 0;
        buffer_format(&origin, "%s", size_origin_text(size, kind).text);
        if (size->cut_from[kind])
            buffer_format(&origin, ", cut from %s to fit %s",
                          amount_text(kind, size->cut_from[kind]).text,
                          limit_text(size->cut_by[kind], kind).text);
        line_print(size_names(size, kind).label, amount_text(kind, size->shape.amounts[kind]).text,
                   buffer_string(&origin));
    }
    buffer_release(&origin);
    setting_print(settings->partition,
                  (struct size_names){"partition", "--partition", "partition"});
    setting_print(settings->account, (struct size_names){"account", "--account", "account"});
    setting_print(settings->qos, (struct size_names){"QOS", "--qos", "qos"});
    struct size_names requeues = {"max_requeues", "", "max_requeues"};
    line_print(
        requeues.label,
        amount_text(SIZE_NODES, setting_or(settings->max_requeues, DEFAULT_MAX_REQUEUES)).text,
        origin_text(settings->max_requeues.origin, requeues, "default").text);
}
