#include "core/schedule/resources.h"

#include <sched.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/memory.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define MIB (UINT64_C(1) << 20)

enum { MOST_CPUS = 8192 };

/* Limits are 0 where there is none. */
static uint64_t tighter(uint64_t a, uint64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

static uint64_t variable_number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* One of the numbers in a cgroup's file. "max", -1 and a missing file all give 0. */
static uint64_t cgroup_number(const char *folder, const char *name, int position)
{
    struct error ignored;
    struct buffer text = {0};
    char *path = string_format("%s/%s", folder, name);
    long long number = 0;
    if (file_load(path, 256, &text, &ignored) == 0) {
        char *at = buffer_string(&text);
        for (int i = 0; i <= position; i++)
            number = strtoll(at, &at, 10);
    }
    buffer_release(&text);
    free(path);
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t cpu_limit(const char *folder, bool is_v2)
{
    uint64_t quota = cgroup_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    uint64_t period =
        quota ? cgroup_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2) : 0;
    return period ? (quota + period - 1) / period : 0;
}

static uint64_t memory_limit(const char *folder, bool is_v2)
{
    return cgroup_number(folder, is_v2 ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool list_holds(char *list, const char *word)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, word) == 0)
            return true;
    return false;
}

/* The tightest limit from our group up to the root: Slurm sets its limits on a parent. */
static uint64_t cgroup_limit(const char *controller, uint64_t (*read)(const char *, bool))
{
    struct error ignored;
    struct buffer text = {0};
    uint64_t limit = 0;
    char *rest =
        file_load("/proc/self/cgroup", 1 << 16, &text, &ignored) < 0 ? NULL : buffer_string(&text);
    for (char *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        bool is_v2 = group && !controllers[0];
        if (!group || !(is_v2 || list_holds(controllers, controller)))
            continue;
        for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
            *slash = '\0';
            char *folder = string_format(CGROUP_ROOT "/%s%s", is_v2 ? "" : controller, group);
            limit = tighter(limit, read(folder, is_v2));
            free(folder);
        }
    }
    buffer_release(&text);
    return limit;
}

static size_t affinity_cpus(void)
{
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof sets, sets) < 0 ? 1 : (size_t)CPU_COUNT_S(sizeof sets, sets);
}

size_t resources_slurm_cpus(void)
{
    return variable_number("SLURM_CPUS_ON_NODE");
}

size_t resources_cpus(void)
{
    return tighter(tighter(affinity_cpus(), cgroup_limit("cpu", cpu_limit)),
                   resources_slurm_cpus());
}

uint64_t resources_memory(void)
{
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t slurm = tighter(variable_number("SLURM_MEM_PER_NODE"),
                             variable_number("SLURM_MEM_PER_CPU") * resources_slurm_cpus());
    return tighter(tighter(host, cgroup_limit("memory", memory_limit)), slurm * MIB);
}

uint64_t resources_peak_memory(void)
{
    /* getrusage would count the program that this process ran before exec. */
    static const char label[] = "\nVmHWM:";
    struct error ignored;
    struct buffer text = {0};
    const char *line = file_load("/proc/self/status", 1 << 20, &text, &ignored) < 0
                           ? NULL
                           : strstr(buffer_string(&text), label);
    uint64_t kib = line ? strtoull(line + strlen(label), NULL, 10) : 0;
    buffer_release(&text);
    return kib * 1024;
}

size_t resources_slots(size_t cpus, uint64_t memory)
{
    return MAX(MIN(cpus, memory / LEAST_SLOT_MEMORY), 1);
}

uint64_t resources_share(uint64_t memory, size_t slots)
{
    return memory / 4 * 3 / slots;
}
