#include "orchestrator/runs/submission.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "core/base/installation.h"
#include "orchestrator/runs/ending.h"
#include "orchestrator/runs/observe.h"
#include "orchestrator/runs/step.h"
#include "slurm/controller.h"
#include "slurm/sbatch.h"
#include "slurm/script.h"

static int size_fit(struct submission *submission, bool dry_run, struct error *err)
{
    struct partition_list partitions;
    if (controller_list_partitions(&partitions, &submission->arena, err) == 0)
        return job_size_fit_any(&submission->size, submission->settings, partitions, err);
    if (!dry_run && controller_has_helper())
        return -1;
    message_print("the sizes are not checked against a partition: %s", err->message);
    return 0;
}

/* Those that the script's own lines stand for, or that would make it submit again. */
static bool option_is_replayed(enum option_id id)
{
    static const enum option_id left_out[] = {SIZING_OPTIONS, OPTION_ENGINE,   OPTION_WITH_SPARK,
                                              OPTION_CONFIG,  OPTION_SLURM,    OPTION_WAIT,
                                              OPTION_DRY_RUN, OPTION_AUTO_SIZE};
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (left_out[i] == id)
            return false;
    return true;
}

/* The arguments that do the same job inside the allocation. */
static struct string_list arguments_replay(const struct launch *request, enum engine engine,
                                           struct arena *arena)
{
    const struct options *options = request->options;
    size_t most = 4 + options->operands.count;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        most += options->values[id].count;
    const char **words = arena_new(arena, most, sizeof *words);
    size_t count = 0;
    words[count++] = request->command ? request->command : "run";
    words[count++] = engine == ENGINE_MPI ? "--engine=mpi" : "--engine=local";
    if (request->config->path)
        words[count++] = arena_format(arena, "--config=%s", request->config->path);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        for (size_t i = 0; option_is_replayed(id) && i < options->values[id].count; i++)
            words[count++] =
                arena_format(arena, "--%s%s%s", option_table[id].name,
                             option_table[id].value ? "=" : "", options->values[id].items[i]);
    if (options->operands.count)
        words[count++] = "--";
    for (size_t i = 0; i < options->operands.count; i++)
        words[count++] = options->operands.items[i];
    return (struct string_list){words, count};
}

static int script_write(struct submission *submission, const struct launch *request,
                        struct error *err)
{
    const struct config *config = request->config;
    char *program = program_path();
    char *folder = getcwd(NULL, 0);
    char *log_folder = job_log_folder(config->project_dir);
    struct job_script script = {
        .size = &submission->size,
        .settings = submission->settings,
        .name = arena_format(&submission->arena, "fairway-%s", config->dataset_name),
        .project_dir = config->project_dir,
        .program = program,
        .arguments = arguments_replay(request, submission->size.engine, &submission->arena),
        /* Only other commands take paths that depend on where they were typed. */
        .folder = folder && request->command ? folder : config->project_dir,
    };
    int result = job_script_write(&script, &submission->script, err);
    /* In a dry run too: Slurm fails a job, without a word, if its output has no folder. */
    if (result == 0)
        result = folder_create(log_folder, err);
    free(log_folder);
    free(folder);
    free(program);
    return result;
}

int submission_prepare(struct submission *submission, const struct launch *request,
                       struct error *err)
{
    bool dry_run = option_given(request->options, OPTION_DRY_RUN);
    submission->settings = &request->config->settings;
    TRY(job_size_choose(&submission->size, submission->settings, err));
    if (!dry_run) {
        TRY(slurm_check_present(err));
        TRY(step_check_engine(submission->size.engine, err));
    }
    TRY(size_fit(submission, dry_run, err));
    TRY(script_write(submission, request, err));
    job_size_print(&submission->size, submission->settings);
    return 0;
}

static void estimate_print(const struct submission *submission)
{
    time_t start;
    struct error unknown;
    if (controller_estimate_start(&submission->size, submission->settings, &start, &unknown) < 0)
        return;
    double wait = difftime(start, time(NULL));
    if (wait < 10)
        message_print("Slurm expects the job to start at once");
    else
        message_print("Slurm expects the job to start in %s", duration_text(wait).text);
}

static int script_submit(const struct submission *submission, struct run *run, uint32_t *job_id,
                         struct error *err)
{
    char *path = run_path(run, RUN_SCRIPT_NAME);
    int result = file_replace(path, buffer_bytes(&submission->script), false, err);
    if (result == 0)
        result = sbatch_submit(path, run->dir, submission->settings, job_id, err);
    free(path);
    return result;
}

int submission_send(const struct submission *submission, struct run *run, struct error *err)
{
    estimate_print(submission);
    uint32_t job_id = 0;
    if (script_submit(submission, run, &job_id, err) < 0)
        return run_fail(run, RUN_FAILED, "not submitted", err);
    TRY(run_set_slurm_job(run, job_id, err));
    const uint64_t *amounts = submission->size.shape.amounts;
    uint64_t memory = job_shape_node_memory(&submission->size.shape);
    run_event(run, "submitted",
              json_pack("{sI sI sI sI sI}", "slurm_job_id", (json_int_t)job_id, "nodes",
                        (json_int_t)amounts[SIZE_NODES], "cpus_per_node",
                        (json_int_t)amounts[SIZE_CPUS], "mem_per_node_mb", (json_int_t)memory,
                        "time_limit_s", (json_int_t)amounts[SIZE_TIME]));
    message_print("submitted job %" PRIu32 " as run %s; `fairway status`, `wait`, `logs` and "
                  "`cancel` follow it",
                  job_id, run->id);
    return 0;
}

void submission_release(struct submission *submission)
{
    buffer_release(&submission->script);
    arena_release(&submission->arena);
}
