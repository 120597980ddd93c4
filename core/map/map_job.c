#include "core/map/map_job.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/map/admission.h"
#include "core/map/inputs.h"
#include "core/map/receipt.h"
#include "core/map/user_task.h"
#include "core/map/work.h"

/* A group is read from every piece of a table that has up to this many. With more, the pieces are
 * merged first, which leaves each group in one place. */
enum { MOST_UNMERGED_PIECES = 32 };
/* While one worker surveys, others load the function: but a job may turn out to have few tasks. */
enum { MOST_EARLY_STARTS = 8 };

struct job {
    struct pool *pool;
    struct map_spec spec;
    const char *work, *staging_dir;
    struct buffer context;
    struct stored_inputs inputs;
    struct lock *lock, *place;
    struct arena arena;

    struct request step; /* that apply is at, less the number */
    uint64_t answer;
    struct digest shuffle; /* what the journal knows the staged rows by; zero if it need not */

    size_t count, failed, first_failed;
    struct buffer first_failure;
};

static struct phase phase_of(struct job *job, const char *label, size_t count)
{
    /* A limit keeps tasks from queueing at workers, so one that the pool meets anyway is left out.
     */
    size_t most = job->spec.max_running < pool_slots(job->pool) ? job->spec.max_running : 0;
    return (struct phase){.label = label,
                          .kind = &user_task_kind,
                          .context = buffer_bytes(&job->context),
                          .task_count = count,
                          .arg = job,
                          .has_side_effects = true,
                          .max_running = most};
}

static void step_describe(void *arg, size_t index, struct buffer *task)
{
    const struct job *job = arg;
    user_task_put(task, &(struct request){job->step.kind, index, job->step.payload});
}

static int step_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct job *job = arg;
    struct wire in = wire_open(result);
    if (index == 0)
        job->answer = wire_get(&in);
    return wire_check(&in, "a step's result", err);
}

static int step_run(struct job *job, const char *label, enum request_kind kind, size_t count,
                    struct error *err)
{
    struct phase phase = phase_of(job, label, count);
    job->step.kind = kind;
    phase.describe = step_describe;
    phase.commit = step_commit;
    phase.is_continued = true;
    phase.identity = job->shuffle;
    phase.identity.high += job->shuffle.low ? kind : 0;
    return pool_run(job->pool, &phase, err);
}

/* The name is kept with the staged rows, so that the journal forgets them when they go. */
static int shuffle_name(struct job *job, struct error *err)
{
    const char *path = arena_format(&job->arena, "%s/name", job->staging_dir);
    if (access(path, F_OK) < 0)
        TRY(file_replace(path, bytes_of(arena_format(&job->arena, "%" PRIx64, unique_number())),
                         true, err));
    struct buffer name = {0};
    int result = file_load(path, 64, &name, err);
    job->shuffle = digest_bytes(buffer_bytes(&name));
    buffer_release(&name);
    return result;
}

/* A small shuffle is quicker to do again than to sync. */
static int groups_gather(struct job *job, size_t pieces, struct error *err)
{
    bool merges = pieces > MOST_UNMERGED_PIECES;
    if (merges || pool_has_many_hosts(job->pool))
        TRY(shuffle_name(job, err));
    job->step.payload =
        bytes_of(arena_format(&job->arena, "{\"buckets\": %zu, \"syncs\": %s}", merges ? pieces : 0,
                              job->shuffle.low ? "true" : "false"));
    TRY(step_run(job, "apply: split", REQUEST_SPLIT, pieces, err));
    TRY(step_run(job, "apply: merge", REQUEST_MERGE, merges ? pieces : 0, err));
    return step_run(job, "apply: index", REQUEST_INDEX, 1, err);
}

static int tasks_count(struct job *job, struct error *err)
{
    if (!job->spec.apply) {
        TRY(stored_inputs_open(&job->inputs, job->work, err));
        job->count = job->inputs.count;
        return 0;
    }
    TRY(folder_create(job->staging_dir, err));
    TRY(pool_check_shared(job->pool, job->staging_dir, err));
    size_t starts = job->spec.max_running ? job->spec.max_running : pool_slots(job->pool);
    TRY(step_run(job, "apply: survey", REQUEST_SURVEY, MIN(starts, MOST_EARLY_STARTS), err));
    if (job->spec.has_groups && job->answer)
        TRY(groups_gather(job, job->answer, err));
    job->count = job->answer;
    return 0;
}

/* An input that cannot be read leaves the task empty, and its worker then fails it. */
static void call_describe(void *arg, size_t index, struct buffer *task)
{
    struct job *job = arg;
    struct request request = {REQUEST_CALL, index, {0}};
    struct error unread;
    if (!job->spec.apply &&
        record_read(&job->inputs.reader, job->inputs.offsets[index], &request.payload, &unread) < 0)
        message_print("%s", unread.message);
    else
        user_task_put(task, &request);
}

/* The user of a long run wants to know now. */
static int failure_announce(struct bytes result, struct error *err)
{
    struct call_receipt receipt;
    TRY(call_receipt_get(&receipt, result, err));
    struct buffer text = {0};
    call_receipt_describe(&receipt, &text);
    message_print("%s; the other tasks go on", buffer_string(&text));
    buffer_release(&text);
    return 0;
}

static int call_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct job *job = arg;
    if (!call_receipt_has_failed(result))
        return 0;
    if (!job->failed++ || index < job->first_failed) {
        job->first_failed = index;
        job->first_failure.size = 0;
        buffer_append(&job->first_failure, result.data, result.size);
    }
    return job->failed == 1 && job->count > 1 ? failure_announce(result, err) : 0;
}

static int calls_run(struct job *job, struct error *err)
{
    struct phase phase = phase_of(job, job->spec.apply ? "apply" : "map", job->count);
    phase.identity = RECEIPTS_IDENTITY;
    phase.describe = call_describe;
    phase.commit = call_commit;
    phase.has_failed = call_receipt_has_failed;
    phase.explain = call_receipt_explain;
    phase.is_last = phase.restarts_counts = true;
    TRY(work_set_count(job->work, job->count, err));
    TRY(pool_run(job->pool, &phase, err));
    work_withdraw(job->work, job->spec.identity);
    const char *changed = work_changed_import(&job->arena, job->work, job->spec.folder);
    if (changed)
        message_print("%s has changed since the first tasks imported it, so later ones may have "
                      "run another version",
                      changed);
    if (!job->failed)
        return 0;
    struct call_receipt first;
    TRY(call_receipt_get(&first, buffer_bytes(&job->first_failure), err));
    return call_receipt_blame(&first, job->failed, job->count, err);
}

static int job_begin(struct job *job, struct bytes spec, struct error *err)
{
    struct arena *arena = &job->arena;
    const char *run_dir = pool_run_dir(job->pool);
    TRY(map_spec_get(&job->spec, spec, arena, err));
    job->work = work_path(arena, pool_project_dir(job->pool), job->spec.work);
    if (access(job->work, F_OK) < 0)
        return error_system(err, "cannot find the run's tasks in %s", job->work);
    job->lock = lock_take(arena_format(arena, "%s/lock", job->work), "this set of tasks",
                          path_name(run_dir), err);
    if (!job->lock)
        return -1;
    TRY(work_add_run(job->work, path_name(run_dir), err));
    if (job->spec.level &&
        !(job->place = admission_await(job->pool, job->spec.level, job->spec.level_jobs, err)))
        return -1;
    TRY(pool_check_shared(job->pool, job->work, err));
    if (job->spec.apply)
        job->staging_dir = arena_format(arena, "%s/.apply-%s", job->spec.temp_dir, job->spec.work);
    struct user_context context = {
        spec, job->work, job->staging_dir, work_figure_dir(arena, job->work, job->spec.figure_dir),
        .has_rivals = pool_slots(job->pool) > 1 && job->spec.max_running != 1};
    user_context_put(&job->context, &context);
    return pool_open_journal(job->pool, arena_format(arena, "%s/" WORK_JOURNAL, job->work), err);
}

static int job_drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct job job = {.pool = pool};
    int result = job_begin(&job, spec, err);
    if (result == 0 && (result = tasks_count(&job, err)) == 0)
        result = calls_run(&job, err);
    struct error left;
    if (job.staging_dir && (result == 0 || !job.shuffle.low) &&
        folder_remove(job.staging_dir, &left) < 0)
        message_print("%s", left.message);
    pool_close_journal(pool);
    lock_release(job.place);
    lock_release(job.lock);
    stored_inputs_close(&job.inputs);
    buffer_release(&job.context);
    buffer_release(&job.first_failure);
    arena_release(&job.arena);
    return result;
}

static const struct task_kind *const task_kinds[] = {&user_task_kind, NULL};

const struct job_kind map_job_kind = {"map", job_drive, task_kinds};
const struct job_kind apply_job_kind = {"apply", job_drive, task_kinds};
