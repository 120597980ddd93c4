#include "core/ingest/assemble/file_plan.h"

#include "core/ingest/assemble/file_task.h"
#include "core/ingest/assemble/packer.h"
#include "core/ingest/assemble/part_name.h"

struct file_task {
    size_t first_file, file_count;
    size_t value_start, value_end;
    uint64_t bytes;
    unsigned describe_count;
    bool is_lost; /* the journal calls it finished, but a file is gone or replaced */
};

struct file_plan {
    const struct assembly *assembly;
    struct arena *arena;
    struct part_namer namer;
    struct output_file *files;
    size_t file_count, file_capacity;
    struct file_task *tasks;
    size_t task_count, task_capacity;
    struct buffer values;
};

struct file_plan *file_plan_create(const struct assembly *assembly, struct arena *arena)
{
    struct file_plan *plan = memory_new(1, sizeof *plan);
    plan->assembly = assembly;
    plan->arena = arena;
    for (size_t i = 0; i < assembly->kept.count; i++)
        part_namer_keep(&plan->namer, assembly->kept.files[i].path);
    return plan;
}

void file_plan_destroy(struct file_plan *plan)
{
    if (!plan)
        return;
    part_namer_release(&plan->namer);
    free(plan->files);
    free(plan->tasks);
    buffer_release(&plan->values);
    free(plan);
}

static struct file_task *task_with_room(struct file_plan *plan, uint64_t bytes)
{
    struct file_task *last = plan->task_count ? &plan->tasks[plan->task_count - 1] : NULL;
    if (last && last->file_count < FILE_TASK_FILES && last->bytes + bytes <= FILE_TASK_BYTES)
        return last;
    plan->tasks =
        memory_grow(plan->tasks, &plan->task_capacity, plan->task_count + 1, sizeof *last);
    last = &plan->tasks[plan->task_count++];
    *last = (struct file_task){.first_file = plan->file_count, .value_start = plan->values.size};
    return last;
}

void file_plan_add(struct file_plan *plan, const struct partition_pieces *partition,
                   uint64_t first_row, uint64_t rows, uint64_t bytes, struct bytes recipe)
{
    struct output_file file = {
        .path = part_namer_next(&plan->namer, &plan->assembly->layout->output, partition->folder,
                                first_row, plan->arena),
        .partition = arena_copy(plan->arena, partition->folder, strlen(partition->folder)),
        .rows = rows,
    };
    struct file_task *task = task_with_room(plan, bytes);
    wire_put_string(&plan->values, file.path);
    wire_put_bytes(&plan->values, recipe);
    task->value_end = plan->values.size;
    task->file_count++;
    task->bytes += bytes;
    plan->files = memory_grow(plan->files, &plan->file_capacity, plan->file_count + 1, sizeof file);
    plan->files[plan->file_count++] = file;
}

static void describe(void *arg, size_t index, struct buffer *out)
{
    struct file_plan *plan = arg;
    struct file_task *task = &plan->tasks[index];
    task->describe_count++;
    buffer_append(out, plan->values.data + task->value_start, task->value_end - task->value_start);
}

static bool is_still_there(const struct file_plan *plan, const struct output_file *file,
                           uint64_t stamp)
{
    char *path = string_format("%s/%s", plan->assembly->tree_dir, file->path);
    struct stat info;
    bool found = stat(path, &info) == 0;
    free(path);
    return found && (uint64_t)info.st_size == file->size && file_stamp(&info) == stamp;
}

static int commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct file_plan *plan = arg;
    struct file_task *task = &plan->tasks[index];
    /* Described for the phase's identity alone, and so never sent to a worker in this run. */
    bool is_journalled = task->describe_count == 1;
    struct wire in = wire_open(result);
    for (size_t i = 0; i < task->file_count; i++) {
        struct output_file *file = &plan->files[task->first_file + i];
        file->size = wire_get(&in);
        uint64_t stamp = wire_get(&in);
        task->is_lost |= is_journalled && !is_still_there(plan, file, stamp);
    }
    return wire_check(&in, "the record of a written file", err);
}

static void name(void *arg, size_t index, struct buffer *out)
{
    const struct file_plan *plan = arg;
    buffer_format(out, "%s", plan->files[plan->tasks[index].first_file].path);
}

static uint64_t weight(void *arg, size_t index)
{
    return ((const struct file_plan *)arg)->tasks[index].bytes;
}

static bool share_a_folder(const char *a, const char *b)
{
    ptrdiff_t length = path_name(a) - a;
    return length == path_name(b) - b && strncmp(a, b, (size_t)length) == 0;
}

static void report_missed_target(const struct file_plan *plan)
{
    const struct output_options *output = &plan->assembly->layout->output;
    size_t missed = 0;
    for (size_t i = 0; i < plan->file_count && !output->max_records_per_file; i++) {
        const struct output_file *file = &plan->files[i];
        bool is_last = i + 1 == plan->file_count || !share_a_folder(file->path, file[1].path);
        missed += !packer_meets_target(file->size, is_last, output->target_bytes);
    }
    if (missed)
        message_print("%s: the size target of %s is waived for %zu file%s: one row and its "
                      "metadata exceed 5%% of it; raise target_file_size_mb for even sizes",
                      plan->assembly->table_name, size_text(output->target_bytes).text, missed,
                      plural(missed));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct output_file *)a)->path, ((const struct output_file *)b)->path);
}

static size_t keep_lost_tasks(struct file_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->task_count; i++)
        if (plan->tasks[i].is_lost)
            plan->tasks[count++] = plan->tasks[i];
    return plan->task_count = count;
}

int file_plan_run(struct file_plan *plan, struct pool *pool, const struct task_kind *kind,
                  struct output_list *made, struct error *err)
{
    struct phase phase = {
        .kind = kind,
        .task_count = plan->task_count,
        .arg = plan,
        .describe = describe,
        .commit = commit,
        .name = name,
        .weight = weight,
        .has_side_effects = true, /* a late duplicate would write into a published tree */
        .is_last = plan->assembly->is_last,
    };
    TRY(assembly_step_run(pool, plan->assembly, "write", phase, err));
    phase.task_count = keep_lost_tasks(plan);
    phase.identity.low = unique_number();
    TRY(assembly_step_run(pool, plan->assembly, "write again", phase, err));
    report_missed_target(plan);
    made->count = plan->file_count;
    made->files = arena_new(plan->arena, made->count, sizeof *made->files);
    for (size_t i = 0; i < made->count; i++)
        made->files[i] = plan->files[i];
    qsort(made->files, made->count, sizeof *made->files, compare_paths);
    return 0;
}
