/* The checks of Slurm, from its controller's answer to a job on two nodes. */
#include "core/base/file.h"
#include "core/jobs/probe.h"
#include "orchestrator/doctor/checks.h"
#include "orchestrator/launch.h"
#include "slurm/allocation.h"
#include "slurm/controller.h"

enum { PING_SECONDS = 5 };

static int slurm_ask(struct checkup *checkup, const char *program, const char *argument,
                     struct error *finding)
{
    int result =
        slurm_run((const char *[]){program, argument, NULL}, NULL, &checkup->capture, finding);
    if (result < 0 && !finding->hint[0])
        error_hint(finding, "put Slurm's programs on PATH, and check that `%s %s` works", program,
                   argument);
    return result;
}

int check_slurm(struct checkup *checkup, struct error *finding)
{
    if (slurm_check_present(finding) < 0)
        return getenv("SLURM_CONF") ? HEALTH_BROKEN : HEALTH_LACKING;
    double usual = checkup->capture.timeout;
    checkup->capture.timeout = PING_SECONDS;
    int result = slurm_ask(checkup, "sinfo", "--summarize", finding);
    checkup->capture.timeout = usual;
    TRY(result);
    checkup->has_controller = true;
    char *config = slurm_config_find();
    finding_set(finding, HEALTH_GOOD, NULL, "the controller answers; its config is %s", config);
    free(config);
    return HEALTH_GOOD;
}

int check_libslurm(struct checkup *checkup, struct error *finding)
{
    const char *fix = "build fairway again, against the development files of this Slurm";
    if (!checkup->has_controller)
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "needs Slurm");
    if (!controller_has_helper())
        return finding_set(finding, HEALTH_LACKING, fix,
                           "not in this build, so jobs are not fitted to a partition or shrunk");
    const char *release = controller_library_release(&checkup->arena, finding);
    if (!release)
        return error_hint(finding, "%s", fix);
    TRY(slurm_ask(checkup, "sbatch", "--version", finding));
    const char *version = output_text(&checkup->capture.out);
    if (!strstr(version, arena_format(&checkup->arena, " %s.", release)))
        return finding_set(finding, HEALTH_BROKEN, fix, "built for Slurm %s, but sbatch is %s",
                           release, version);
    checkup->has_libslurm = true;
    return finding_set(finding, HEALTH_GOOD, NULL, "built for Slurm %s, and sbatch is %s", release,
                       version);
}

int check_sizes(struct checkup *checkup, struct error *finding)
{
    if (!checkup->has_libslurm || !checkup->config)
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "needs libslurm and the config");
    const struct settings *settings = &checkup->config->settings;
    struct partition_list partitions;
    struct job_size size;
    time_t start;
    if (controller_list_partitions(&partitions, &checkup->arena, finding) < 0 ||
        job_size_choose(&size, settings, finding) < 0 ||
        job_size_fit_any(&size, settings, partitions, finding) < 0)
        return finding->hint[0] ? -1 : error_hint(finding, "change the sizes under slurm:");
    const uint64_t *amounts = size.shape.amounts;
    const char *shape =
        arena_format(&checkup->arena, "%s x %s CPUs and %s for %s",
                     amount_text(SIZE_NODES, amounts[SIZE_NODES]).text,
                     amount_text(SIZE_CPUS, amounts[SIZE_CPUS]).text,
                     amount_text(SIZE_MEMORY, job_shape_node_memory(&size.shape)).text,
                     amount_text(SIZE_TIME, amounts[SIZE_TIME]).text);
    /* Only a note, since this question leaves out sbatch_args and the site's sbatch plug-ins. */
    if (controller_estimate_start(&size, settings, &start, finding) < 0) {
        error_prefix(finding, "%s may be refused", shape);
        error_hint(finding, "check slurm.account, slurm.partition and slurm.qos");
        return HEALTH_LACKING;
    }
    return finding_set(finding, HEALTH_GOOD, NULL, "Slurm would take a job of %s", shape);
}

/* The plug-in that a job's srun would be told to use, or NULL if srun is not its launcher. */
static const char *mpi_plugin(struct checkup *checkup)
{
    struct allocation any = {.job_id = 1, .nodes = 1, .cpus = 1};
    struct string_list words =
        launcher_command(&any, checkup->config->settings.launcher, 1, &checkup->arena).words;
    if (strcmp(path_name(words.items[0]), "srun") != 0)
        return NULL;
    const char *plugin = getenv("SLURM_MPI_TYPE");
    for (size_t i = 1; i < words.count; i++) {
        if (strncmp(words.items[i], "--mpi=", strlen("--mpi=")) == 0)
            plugin = words.items[i] + strlen("--mpi=");
        else if (strcmp(words.items[i - 1], "--mpi") == 0)
            plugin = words.items[i];
    }
    return plugin;
}

int check_pmix(struct checkup *checkup, struct error *finding)
{
    if (!checkup->has_controller || !checkup->has_mpi || !checkup->config)
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "needs Slurm, MPI and the config");
    const char *plugin = mpi_plugin(checkup);
    if (!plugin)
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "the launcher is not srun");
    TRY(slurm_ask(checkup, "srun", "--mpi=list", finding));
    /* Which stream has the list depends on the release. */
    char *list = arena_format(&checkup->arena, "%s %s", buffer_string(&checkup->capture.out),
                              buffer_string(&checkup->capture.err));
    for (const char *word; (word = strtok_r(NULL, " ,\t\n", &list));)
        if (strcmp(word, plugin) == 0)
            return finding_set(finding, HEALTH_GOOD, NULL, "srun has --mpi=%s", plugin);
    return finding_set(finding, HEALTH_BROKEN,
                       "install Slurm's PMIx plug-in (on Debian it needs libpmix-dev), or set "
                       "slurm.launcher to mpirun or to srun with one from `srun --mpi=list`",
                       "srun has no --mpi=%s", plugin);
}

/* The smallest job that shows ranks on two nodes reaching each other. */
static void settings_shrink(struct settings *settings)
{
    settings->engine = (struct setting){ORIGIN_FLAG, "mpi", ENGINE_MPI};
    settings->nodes = (struct setting){ORIGIN_DOCTOR, "2", 2};
    settings->cpus_per_node = (struct setting){ORIGIN_DOCTOR, "1", 1};
    settings->mem_per_node = (struct setting){ORIGIN_DOCTOR, "1G", 1024};
    settings->mem_per_cpu = (struct setting){0};
    settings->time = (struct setting){ORIGIN_DOCTOR, "5", 300};
}

int check_launch(struct checkup *checkup, struct error *finding)
{
    if (!option_given(checkup->options, OPTION_LAUNCH))
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "--launch tries a job on two nodes");
    if (!checkup->has_controller || !checkup->has_mpi || !checkup->markers.count)
        return finding_set(finding, HEALTH_BROKEN, "see the lines above",
                           "a job on two nodes needs the config, the folders, MPI and Slurm");
    settings_shrink(&checkup->config->settings);
    struct buffer spec = {0};
    probe_spec_put(&spec, checkup->markers);
    struct launch request = {.kind = probe_job_kind.name,
                             .spec = buffer_bytes(&spec),
                             .options = checkup->options,
                             .config = checkup->config,
                             .command = "doctor",
                             .submit = true,
                             .wait = LAUNCH_WAIT};
    struct run run;
    int result = launch(&request, &run, finding);
    run_close(&run);
    buffer_release(&spec);
    if (result < 0)
        return finding->hint[0] ? -1
                                : error_hint(finding, "see `fairway logs`, and check the account, "
                                                      "partition and QOS");
    return finding_set(finding, HEALTH_GOOD, NULL,
                       "MPI ranks ran on two nodes, and both see the project's folders");
}
