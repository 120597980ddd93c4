#include "core/ingest/assemble/recut.h"

#include "core/ingest/assemble/step.h"

enum { TASK_BYTES = 16 << 20 };

/* A task's value is, for each piece: its folder, its partition's kept rows, and the piece, whose
 * order is the number of its first row. */
struct recut_task {
    size_t value_start, value_end;
    uint64_t bytes;
};

struct recut_plan {
    struct buffer values;
    struct recut_task *tasks;
    size_t task_count, task_capacity;
    struct catalog groups;
};

static void plan_partition(struct recut_plan *plan, const struct partition_pieces *partition)
{
    uint64_t row = partition->kept_rows;
    for (size_t i = 0; i < partition->count; i++) {
        if (!plan->task_count || plan->tasks[plan->task_count - 1].bytes >= TASK_BYTES) {
            plan->tasks = memory_grow(plan->tasks, &plan->task_capacity, plan->task_count + 1,
                                      sizeof *plan->tasks);
            plan->tasks[plan->task_count++] = (struct recut_task){.value_start = plan->values.size};
        }
        struct piece piece = partition->pieces[i];
        piece.order = row;
        row += piece.rows;
        wire_put_bytes(&plan->values, bytes_of(partition->folder));
        wire_put(&plan->values, partition->kept_rows);
        piece_put(&plan->values, &piece);
        plan->tasks[plan->task_count - 1].value_end = plan->values.size;
        plan->tasks[plan->task_count - 1].bytes += piece.extent.size;
    }
}

static void describe(void *arg, size_t index, struct buffer *out)
{
    const struct recut_plan *plan = arg;
    const struct recut_task *task = &plan->tasks[index];
    buffer_append(out, plan->values.data + task->value_start, task->value_end - task->value_start);
}

static int commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    (void)index;
    return catalog_add(&((struct recut_plan *)arg)->groups, result, 0, err);
}

static uint64_t weight(void *arg, size_t index)
{
    return ((const struct recut_plan *)arg)->tasks[index].bytes;
}

int recut_pieces(struct pool *pool, const struct assembly *assembly, struct catalog *catalog,
                 struct error *err)
{
    struct recut_plan plan = {0};
    for (size_t i = 0; i < catalog->partition_count; i++)
        plan_partition(&plan, &catalog->partitions[i]);
    catalog_release(catalog);
    struct phase phase = {
        .kind = &recut_task_kind,
        .task_count = plan.task_count,
        .arg = &plan,
        .describe = describe,
        .commit = commit,
        .weight = weight,
    };
    int result = assembly_step_run(pool, assembly, "encode", phase, err);
    *catalog = plan.groups;
    catalog_sort(catalog, assembly->kept);
    buffer_release(&plan.values);
    free(plan.tasks);
    return result;
}

static int recut_piece(struct step_worker *worker, struct piece_writer *groups, struct wire *in,
                       struct error *err)
{
    struct bytes folder = wire_get_bytes(in);
    uint64_t kept_rows = wire_get(in);
    struct piece piece = piece_get(in);
    TRY(wire_check(in, "a task", err));
    batch_clear(worker->batch);
    TRY(piece_read_rows(&worker->reader, &piece, 0, piece.rows, worker->batch, err));
    for (struct selection rows = {0}; rows.first < piece.rows; rows.first += rows.count) {
        uint64_t row = piece.order + rows.first;
        uint64_t rows_to_cut = table_layout_rows_to_cut(&worker->layout, kept_rows, row);
        rows.count = MIN(piece.rows - rows.first, rows_to_cut);
        TRY(task_check_stop(worker->env, err));
        TRY(piece_write(groups, folder, row, worker->batch, rows, err));
    }
    return 0;
}

static int run(void *worker, struct bytes task, struct buffer *result, struct error *err)
{
    struct piece_writer *groups = step_worker_pieces(worker, true);
    for (struct wire in = wire_open(task); in.rest.size;)
        TRY(recut_piece(worker, groups, &in, err));
    return piece_writer_finish(groups, result, err);
}

const struct task_kind recut_task_kind = {"recut", step_worker_open, run, step_worker_close};
