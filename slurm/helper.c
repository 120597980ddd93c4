/* fairway-slurm REQUEST ARGUMENT...: puts one request to Slurm's controller, and prints the
 * answer as JSON. On failure it prints the reason on stderr and exits 1. controller.h is the
 * interface that the rest of fairway uses. */
#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory.h"

static uint32_t number_of(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

/* Slurm has two values for "no limit"; ours is 0. */
static json_int_t limit_of(uint32_t value)
{
    return value == INFINITE || value == NO_VAL ? 0 : value;
}

/* Counts the node under its size: nodes of one size are listed once. */
static void node_sizes_add(json_t *sizes, const node_info_t *node)
{
    json_int_t cpus = node->cpus - node->core_spec_cnt * node->threads;
    json_int_t memory = (json_int_t)(node->real_memory - node->mem_spec_limit);
    size_t i;
    json_t *size;
    json_array_foreach(sizes, i, size)
    {
        if (json_integer_value(json_object_get(size, "cpus")) == cpus &&
            json_integer_value(json_object_get(size, "memory")) == memory) {
            json_t *count = json_object_get(size, "count");
            json_integer_set(count, json_integer_value(count) + 1);
            return;
        }
    }
    json_array_append_new(sizes, json_pack("{sIsIsi}", "cpus", cpus, "memory", memory, "count", 1));
}

static json_t *partition_describe(const partition_info_t *partition, const node_info_msg_t *nodes)
{
    json_t *sizes = json_array();
    for (const int32_t *range = partition->node_inx; range && range[0] >= 0; range += 2)
        for (uint32_t i = range[0]; i <= (uint32_t)range[1] && i < nodes->record_count; i++)
            if (nodes->node_array[i].name)
                node_sizes_add(sizes, &nodes->node_array[i]);
    uint64_t memory = partition->max_mem_per_cpu == INFINITE64 ? 0 : partition->max_mem_per_cpu;
    /* clang-format off */
    return json_pack("{ss sb sb sI sI sI sI sI sI so}",
        "name", partition->name,
        "default", (partition->flags & PART_FLAG_DEFAULT) != 0,
        "up", partition->state_up == PARTITION_UP,
        "min_nodes", limit_of(partition->min_nodes),
        "max_nodes", limit_of(partition->max_nodes),
        "max_cpus", limit_of(partition->max_cpus_per_node),
        "max_memory", (json_int_t)(memory & MEM_PER_CPU ? 0 : memory),
        "max_memory_per_cpu", (json_int_t)(memory & MEM_PER_CPU ? memory & ~MEM_PER_CPU : 0),
        "max_seconds", limit_of(partition->max_time) * 60,
        "sizes", sizes);
    /* clang-format on */
}

static json_t *partitions_list(char **arguments)
{
    (void)arguments;
    partition_info_msg_t *partitions = NULL;
    node_info_msg_t *nodes = NULL;
    if (slurm_load_partitions(0, &partitions, SHOW_ALL) != SLURM_SUCCESS ||
        slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS)
        return NULL;
    json_t *answer = json_array();
    for (uint32_t i = 0; i < partitions->record_count; i++)
        json_array_append_new(answer, partition_describe(&partitions->partition_array[i], nodes));
    return answer;
}

/* NODES CPUS MEMORY per-node|per-cpu MINUTES PARTITION ACCOUNT QOS; the last three may be empty. */
static json_t *start_estimate(char **arguments)
{
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.user_id = getuid();
    job.group_id = getgid();
    job.min_nodes = job.max_nodes = job.num_tasks = number_of(arguments[0]);
    job.cpus_per_task = job.pn_min_cpus = (uint16_t)number_of(arguments[1]);
    job.min_cpus = job.min_nodes * job.cpus_per_task;
    job.pn_min_memory = number_of(arguments[2]);
    if (strcmp(arguments[3], "per-cpu") == 0)
        job.pn_min_memory |= MEM_PER_CPU;
    job.time_limit = number_of(arguments[4]);
    job.partition = *arguments[5] ? arguments[5] : NULL;
    job.account = *arguments[6] ? arguments[6] : NULL;
    job.qos = *arguments[7] ? arguments[7] : NULL;
    will_run_response_msg_t *response = NULL;
    if (slurm_job_will_run2(&job, &response) != SLURM_SUCCESS || !response)
        return NULL;
    return json_integer(response->start_time);
}

/* The names are those that squeue and sacct print. */
static const char *job_state_name(uint32_t state)
{
    static const char *const names[JOB_END] = {
        [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
        [JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
        [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
        [JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
    };
    uint32_t base = state & JOB_REQUEUE ? JOB_PENDING : state & JOB_STATE_BASE;
    return base < JOB_END && names[base] ? names[base] : "FAILED";
}

static const char *job_waits_for(const slurm_job_info_t *job)
{
    switch (job->state_reason) {
    case WAIT_NO_REASON:
        return "";
    case WAIT_PRIORITY:
        return "jobs of higher priority";
    case WAIT_RESOURCES:
        return "free nodes";
    case WAIT_DEPENDENCY:
        return "another job";
    case WAIT_TIME:
        return "its begin time";
    case WAIT_HELD:
    case WAIT_HELD_USER:
        return "its hold to be released";
    default:
        return job->state_desc ? job->state_desc : "a limit or a node (see squeue)";
    }
}

static json_t *hosts_expand(const char *ranges)
{
    json_t *names = json_array();
    void *hosts = slurm_hostlist_create(ranges ? ranges : ""); /* its type differs by release */
    for (char *name; hosts && (name = slurm_hostlist_shift(hosts)); free(name))
        json_array_append_new(names, json_string(name));
    return names;
}

/* ID SCRIPT-OR-EMPTY. Null for a job that is forgotten, or that does not run SCRIPT: ids are
 * reused. */
static json_t *job_describe(char **arguments)
{
    job_info_msg_t *jobs = NULL;
    if (slurm_load_job(&jobs, number_of(arguments[0]), SHOW_ALL) != SLURM_SUCCESS)
        return errno == ESLURM_INVALID_JOB_ID ? json_null() : NULL;
    const slurm_job_info_t *job = jobs->job_array;
    const char *script = arguments[1];
    if (jobs->record_count == 0 || (*script && !(job->command && strstr(job->command, script))))
        return json_null();
    /* clang-format off */
    return json_pack("{ss ss sb sb sI sI sI sI so}",
        "state", job_state_name(job->job_state),
        "waits_for", job_waits_for(job),
        "ending", (job->job_state & JOB_COMPLETING) != 0,
        "preempted", job->preempt_time != 0,
        "start", (json_int_t)job->start_time,
        "end", (json_int_t)job->end_time,
        "limit", limit_of(job->time_limit) * 60,
        "cpus", (json_int_t)job->num_cpus,
        "nodes", hosts_expand(job->nodes));
    /* clang-format on */
}

static json_t *done_if(int result)
{
    return result == SLURM_SUCCESS ? json_true() : NULL;
}

static json_t *job_cancel(char **arguments)
{
    int result = slurm_kill_job(number_of(arguments[0]), SIGKILL, 0);
    return done_if(result != SLURM_SUCCESS && errno == ESLURM_ALREADY_DONE ? SLURM_SUCCESS
                                                                           : result);
}

static json_t *job_requeue(char **arguments)
{
    return done_if(slurm_requeue(number_of(arguments[0]), 0));
}

/* ID NODES-TO-KEEP */
static json_t *job_shrink(char **arguments)
{
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.job_id = number_of(arguments[0]);
    job.req_nodes = arguments[1];
    return done_if(slurm_update_job(&job));
}

static json_t *release_name(char **arguments)
{
    (void)arguments;
    return json_sprintf("%d.%02d", SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                        SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
}

static const struct {
    const char *name;
    int argument_count;
    json_t *(*answer)(char **arguments); /* NULL on failure, with Slurm's code in errno */
} requests[] = {
    {"partitions", 0, partitions_list}, {"estimate", 8, start_estimate}, {"job", 2, job_describe},
    {"cancel", 1, job_cancel},          {"requeue", 1, job_requeue},     {"shrink", 2, job_shrink},
    {"release", 0, release_name},
};

int main(int argc, char **argv)
{
    const char *config = getenv("SLURM_CONF"); /* without it, libslurm would search DNS */
    for (size_t i = 0; config && i < COUNT_OF(requests); i++) {
        if (argc != 2 + requests[i].argument_count || strcmp(argv[1], requests[i].name) != 0)
            continue;
        slurm_init(config);
        json_t *answer = requests[i].answer(argv + 2);
        if (!answer)
            fprintf(stderr, "%s\n", slurm_strerror(errno));
        bool failed = !answer || json_dumpf(answer, stdout, JSON_ENCODE_ANY) < 0 || fflush(stdout);
        /* Nothing is freed: libslurm exports no way to free some of its answers. */
        _exit(failed);
    }
    fputs("fairway-slurm is run by fairway; see `fairway --help`\n", stderr);
    return 2;
}
