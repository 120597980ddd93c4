#include "core/ingest/assemble/hdf5_files.h"

#include "core/ingest/assemble/hdf5_cutter.h"
#include "core/ingest/assemble/step.h"

/* Small drafts share a task, and with it the wait for the disk. */
enum { TASK_BYTES = 1 << 20, TASK_DRAFTS = 64 };

/* Walks forward through a partition's pieces. Rows count from the partition's first new one. */
struct cursor {
    const struct piece *piece;
    uint64_t piece_row;
};

/* Rows that neither salting nor max_records_per_file divides. */
struct stretch {
    const struct partition_pieces *partition;
    uint64_t first;
    struct cursor start;
    struct cutter cutter;
};

struct draft_task {
    struct buffer value;
    struct draft *drafts[TASK_DRAFTS];
    size_t count;
    uint64_t bytes;
};

struct cutting {
    struct stretch *stretches;
    size_t count, capacity;
    struct draft_task *tasks; /* of the current round */
    size_t task_count, task_capacity;
    struct buffer scratch;
};

static void cursor_seek(struct cursor *cursor, uint64_t row)
{
    while (cursor->piece_row + cursor->piece->rows <= row)
        cursor->piece_row += cursor->piece++->rows;
}

/* Appends the description of some rows, and returns about how many plain bytes they take. */
static uint64_t put_rows(struct buffer *out, struct cursor *cursor, uint64_t first, uint64_t rows)
{
    cursor_seek(cursor, first);
    wire_put(out, first - cursor->piece_row);
    wire_put(out, rows);
    uint64_t bytes = 0;
    for (uint64_t row = first, taken; row < first + rows; row += taken) {
        cursor_seek(cursor, row);
        const struct piece *piece = cursor->piece;
        piece_put(out, piece);
        taken = MIN(cursor->piece_row + piece->rows, first + rows) - row;
        bytes += piece->extent.size * taken / piece->rows;
    }
    return bytes;
}

static void add_stretches(struct cutting *cutting, const struct table_layout *layout,
                          const struct partition_pieces *partition)
{
    uint64_t all_rows = 0, kept = partition->kept_rows;
    for (size_t i = 0; i < partition->count; i++)
        all_rows += partition->pieces[i].rows;
    struct cursor cursor = {.piece = partition->pieces};
    for (uint64_t row = 0, rows; row < all_rows; row += rows) {
        rows = MIN(all_rows - row, table_layout_rows_to_cut(layout, kept, kept + row));
        struct stretch stretch = {
            partition, row, cursor, {.rows = rows, .target_bytes = layout->output.target_bytes}};
        cutting->scratch.size = 0;
        stretch.cutter.plain_bytes = put_rows(&cutting->scratch, &cursor, row, rows);
        cutting->stretches =
            memory_grow(cutting->stretches, &cutting->capacity, cutting->count + 1, sizeof stretch);
        cutting->stretches[cutting->count++] = stretch;
    }
}

static struct draft_task *task_with_room(struct cutting *cutting, uint64_t bytes)
{
    struct draft_task *last = cutting->task_count ? &cutting->tasks[cutting->task_count - 1] : NULL;
    if (last && last->count < TASK_DRAFTS && last->bytes + bytes <= TASK_BYTES)
        return last;
    cutting->tasks =
        memory_grow(cutting->tasks, &cutting->task_capacity, cutting->task_count + 1, sizeof *last);
    last = &cutting->tasks[cutting->task_count++];
    *last = (struct draft_task){0};
    return last;
}

static void add_wanted_drafts(struct cutting *cutting, struct stretch *stretch)
{
    struct cursor cursor = stretch->start;
    for (size_t i = 0; i < stretch->cutter.wanted.count; i++) {
        struct draft *draft = &stretch->cutter.wanted.items[i];
        cutting->scratch.size = 0;
        uint64_t bytes =
            put_rows(&cutting->scratch, &cursor, stretch->first + draft->first, draft->rows);
        struct draft_task *task = task_with_room(cutting, bytes);
        wire_put(&task->value, draft->is_sample);
        wire_put_bytes(&task->value, buffer_bytes(&cutting->scratch));
        task->drafts[task->count++] = draft;
        task->bytes += bytes;
    }
}

static void describe(void *arg, size_t index, struct buffer *out)
{
    const struct buffer *value = &((const struct cutting *)arg)->tasks[index].value;
    buffer_append(out, value->data, value->size);
}

static int commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    const struct draft_task *task = &((const struct cutting *)arg)->tasks[index];
    struct wire in = wire_open(result);
    for (size_t i = 0; i < task->count; i++) {
        struct draft *draft = task->drafts[i];
        draft->number = wire_get(&in);
        draft->size = wire_get(&in);
        for (int step = 0; step < HDF5_PROFILE_STEPS; step++)
            draft->profile.bytes[step] = wire_get_double(&in);
    }
    return wire_check(&in, "the record of a draft", err);
}

static uint64_t weight(void *arg, size_t index)
{
    return ((const struct cutting *)arg)->tasks[index].bytes;
}

static int write_drafts(struct pool *pool, const struct assembly *assembly, struct cutting *cutting,
                        struct error *err)
{
    do {
        cutting->task_count = 0;
        for (size_t i = 0; i < cutting->count; i++) {
            cutter_advance(&cutting->stretches[i].cutter);
            add_wanted_drafts(cutting, &cutting->stretches[i]);
        }
        struct phase phase = {
            .kind = &hdf5_draft_task_kind,
            .task_count = cutting->task_count,
            .arg = cutting,
            .describe = describe,
            .commit = commit,
            .weight = weight,
        };
        int result = assembly_step_run(pool, assembly, "compress", phase, err);
        for (size_t i = 0; i < cutting->task_count; i++)
            buffer_release(&cutting->tasks[i].value);
        TRY(result);
    } while (cutting->task_count);
    return 0;
}

static void add_files(struct file_plan *plan, const struct stretch *stretch,
                      const struct draft *files, size_t count)
{
    struct cursor cursor = stretch->start;
    struct buffer recipe = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t first = stretch->first + files[i].first;
        recipe.size = 0;
        wire_put(&recipe, files[i].number);
        uint64_t bytes = put_rows(&recipe, &cursor, first, files[i].rows);
        file_plan_add(plan, stretch->partition, stretch->partition->kept_rows + first,
                      files[i].rows, bytes, buffer_bytes(&recipe));
    }
    buffer_release(&recipe);
}

int hdf5_files_plan(struct pool *pool, const struct assembly *assembly,
                    const struct catalog *catalog, struct file_plan *plan, struct error *err)
{
    struct cutting cutting = {0};
    for (size_t i = 0; i < catalog->partition_count; i++)
        add_stretches(&cutting, assembly->layout, &catalog->partitions[i]);
    bool by_size = !assembly->layout->output.max_records_per_file;
    int result = by_size ? write_drafts(pool, assembly, &cutting, err) : 0;
    for (size_t i = 0; i < cutting.count; i++) {
        struct cutter *cutter = &cutting.stretches[i].cutter;
        if (by_size)
            add_files(plan, &cutting.stretches[i], cutter->files.items, cutter->files.count);
        else
            add_files(plan, &cutting.stretches[i], &(struct draft){.rows = cutter->rows}, 1);
        cutter_release(cutter);
    }
    free(cutting.stretches);
    free(cutting.tasks);
    buffer_release(&cutting.scratch);
    return result;
}
