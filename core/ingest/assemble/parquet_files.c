#include "core/ingest/assemble/parquet_files.h"

#include <fcntl.h>

#include "core/ingest/assemble/file_task.h"
#include "core/ingest/assemble/packer.h"
#include "core/write/parquet.h"

/* Returns the file's rows. Its recipe is its groups. */
static uint64_t add_file(struct file_plan *plan, const struct partition_pieces *partition,
                         uint64_t first_row, const struct piece *groups, size_t count)
{
    struct buffer recipe = {0};
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        piece_put(&recipe, &groups[i]);
        rows += groups[i].rows;
        bytes += groups[i].extent.size;
    }
    file_plan_add(plan, partition, first_row, rows, bytes, buffer_bytes(&recipe));
    buffer_release(&recipe);
    return rows;
}

static void plan_partition(const struct table_layout *layout, uint64_t overhead,
                           const struct partition_pieces *partition, struct file_plan *plan)
{
    const struct piece *next = partition->pieces;
    const struct piece *end = next + partition->count;
    uint64_t row = partition->kept_rows;
    while (next < end) {
        uint64_t rows_to_cut = table_layout_rows_to_cut(layout, partition->kept_rows, row);
        const struct piece *cut = next;
        for (uint64_t rows = 0; cut < end && rows < rows_to_cut; cut++)
            rows += cut->rows;
        while (next < cut) {
            size_t count = (size_t)(cut - next);
            if (!layout->output.max_records_per_file)
                count = packer_take(next, count, overhead, layout->output.target_bytes);
            row += add_file(plan, partition, row, next, count);
            next += count;
        }
    }
}

void parquet_files_plan(const struct table_layout *layout, const struct catalog *catalog,
                        struct file_plan *plan)
{
    uint64_t overhead = parquet_file_overhead(layout->stored);
    for (size_t i = 0; i < catalog->partition_count; i++)
        plan_partition(layout, overhead, &catalog->partitions[i], plan);
}

static int copy_groups(struct step_worker *worker, struct bytes recipe, const struct file *file,
                       struct parquet_footer *footer, struct error *err)
{
    struct buffer *out = &worker->bytes;
    out->size = 0;
    buffer_append(out, PARQUET_MAGIC, strlen(PARQUET_MAGIC));
    for (struct wire in = wire_open(recipe); in.rest.size;) {
        struct piece group = piece_get(&in);
        TRY(task_check_stop(worker->env, err));
        TRY(staging_copy(&worker->reader.staging, group.extent, out, file, err));
        struct extent metadata = piece_metadata(&group);
        TRY(staging_read(&worker->reader.staging, &metadata, 1, out, err));
        out->size -= metadata.size;
        TRY(parquet_footer_add(footer, (struct bytes){out->data + out->size, metadata.size}, err));
    }
    parquet_footer_finish(footer, out);
    TRY(file_write(file, buffer_bytes(out), err));
    /* Only a hint: the disk works on this file while the task writes its next. */
    sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return 0;
}

static int write_file(struct step_worker *worker, struct bytes recipe, const char *path,
                      struct error *err)
{
    struct file file;
    TRY(file_open(&file, path, O_WRONLY | O_CREAT | O_EXCL, err));
    struct parquet_footer *footer = parquet_footer_create(worker->layout.stored);
    int result = copy_groups(worker, recipe, &file, footer, err);
    if (result == 0)
        result = file_finish(&file, err);
    file_close(&file);
    parquet_footer_destroy(footer);
    return result;
}

static int run(void *worker, struct bytes task, struct buffer *result, struct error *err)
{
    return file_task_run(worker, task, write_file, result, err);
}

const struct task_kind parquet_file_task_kind = {"write parquet", step_worker_open, run,
                                                 step_worker_close};
