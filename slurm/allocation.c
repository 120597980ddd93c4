#include "slurm/allocation.h"

#include "core/base/file.h"

enum { MOST_OWN_WORDS = 16 };

static unsigned long variable_number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

struct allocation allocation_current(void)
{
    struct allocation allocation = {.job_id = (uint32_t)variable_number("SLURM_JOB_ID"),
                                    .restarts = (unsigned)variable_number("SLURM_RESTART_COUNT")};
    /* Such as "32(x4),16". */
    for (char *at = getenv("SLURM_JOB_CPUS_PER_NODE"); at; at = strchr(at, ',')) {
        size_t cpus = strtoul(at + (*at == ','), &at, 10);
        size_t nodes = strncmp(at, "(x", 2) == 0 ? strtoul(at + 2, &at, 10) : 1;
        allocation.nodes += nodes;
        allocation.cpus += cpus * nodes;
    }
    allocation.nodes = MAX(allocation.nodes, 1);
    allocation.cpus = MAX(allocation.cpus, 1);
    return allocation;
}

static bool list_has(const char *list, const char *name)
{
    for (const char *at = list; *at; at += *at == ',') {
        struct bytes item = {at, strcspn(at, ",")};
        if (bytes_equal(item, bytes_of(name)))
            return true;
        at += item.size;
    }
    return false;
}

const char *node_list_without(struct string_list nodes, const char *dropped, struct arena *arena)
{
    struct buffer kept = {0};
    for (size_t i = 0; i < nodes.count; i++)
        if (!list_has(dropped, nodes.items[i]))
            buffer_format(&kept, "%s%s", kept.size ? "," : "", nodes.items[i]);
    const char *list = arena_format(arena, "%s", buffer_string(&kept));
    buffer_release(&kept);
    return list;
}

static void word_add(struct string_list *words, const char *word)
{
    words->items[words->count++] = word;
}

static void srun_options_add(struct string_list *words, const struct allocation *allocation,
                             size_t ranks, struct arena *arena)
{
    if (!getenv("SLURM_MPI_TYPE"))
        word_add(words, "--mpi=pmix");
    word_add(words, "--overcommit"); /* the master shares a CPU */
    word_add(words, "--overlap");    /* with an interactive shell, or a step that is dying */
    word_add(words, "--cpu-bind=none");
    word_add(words, "--no-kill");
    word_add(words, "--kill-on-bad-exit=0"); /* ranks die when their node is given back */
    word_add(words, "--wait=0");
    word_add(words, "--export=ALL");
    /* The ranks that scaling parks first then share the last nodes, which can be given back. */
    word_add(words, "--distribution=block");
    word_add(words, arena_format(arena, "--nodes=%zu", MIN(allocation->nodes, ranks)));
    if (allocation->node_list && allocation->nodes <= ranks)
        word_add(words, arena_format(arena, "--nodelist=%s", allocation->node_list));
}

static const char *const *launcher_env(bool is_srun, struct arena *arena)
{
    /* srun would take the shape of the job's own tasks for that of our ranks. */
    static const char *const task_shape[] = {"SLURM_NTASKS_PER_NODE", "SLURM_TASKS_PER_NODE",
                                             "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK",
                                             "SLURM_TRES_PER_TASK"};
    struct string_list env = {arena_new(arena, COUNT_OF(task_shape) + 2, sizeof(char *)), 0};
    for (size_t i = 0; is_srun && i < COUNT_OF(task_shape); i++)
        word_add(&env, task_shape[i]);
    /* With PMIx's default store, ranks on several nodes crash in their first barrier. */
    if (!getenv("PMIX_MCA_gds"))
        word_add(&env, "PMIX_MCA_gds=hash");
    return env.items;
}

struct launcher_command launcher_command(const struct allocation *allocation,
                                         struct string_list launcher, size_t ranks,
                                         struct arena *arena)
{
    /* Outside an allocation, srun would queue a job of its own. */
    if (launcher.count && !allocation->job_id && strcmp(path_name(launcher.items[0]), "srun") == 0)
        launcher.count = 0;
    const char *usual = allocation->job_id ? "srun" : "mpirun";
    const char *program = launcher.count ? launcher.items[0] : usual;
    bool is_srun = strcmp(path_name(program), "srun") == 0;

    struct string_list words = {arena_new(arena, launcher.count + MOST_OWN_WORDS, sizeof(char *)),
                                0};
    word_add(&words, program);
    if (is_srun) {
        srun_options_add(&words, allocation, ranks, arena);
    } else if (strcmp(path_name(program), "mpirun") == 0) {
        word_add(&words, "--oversubscribe");
        word_add(&words, "--bind-to");
        word_add(&words, "none");
    }
    for (size_t i = 1; i < launcher.count; i++)
        word_add(&words, launcher.items[i]);
    word_add(&words, "-n");
    word_add(&words, arena_format(arena, "%zu", ranks));
    return (struct launcher_command){words, launcher_env(is_srun, arena)};
}
