/* The workers' side of hdf5_files.h. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/ingest/assemble/file_task.h"
#include "core/write/hdf5.h"

/* Takes `count` of a piece's rows, from its row `first`. */
typedef int piece_visitor(struct step_worker *worker, const struct piece *piece, size_t first,
                          size_t count, struct hdf5_writer *writer, struct error *err);

static int load_rows(struct step_worker *worker, const struct piece *piece, size_t first,
                     size_t count, struct error *err)
{
    batch_clear(worker->batch);
    /* A whole piece brings each repeated string once, so looking for repeats would be waste. */
    for (size_t i = 0; i < worker->batch->column_count; i++)
        worker->batch->columns[i].texts.unshared = count == piece->rows;
    return piece_read_rows(&worker->reader, piece, first, count, worker->batch, err);
}

static int survey_rows(struct step_worker *worker, const struct piece *piece, size_t first,
                       size_t count, struct hdf5_writer *writer, struct error *err)
{
    struct buffer survey = {0};
    struct extent staged = piece_metadata(piece);
    int result = count == piece->rows
                     ? staging_read(&worker->reader.staging, &staged, 1, &survey, err)
                     : load_rows(worker, piece, first, count, err);
    if (result == 0 && count < piece->rows)
        hdf5_survey(worker->batch, worker->batch->column_count, (struct selection){.count = count},
                    &survey);
    if (result == 0)
        result = hdf5_expect(writer, buffer_bytes(&survey), err);
    buffer_release(&survey);
    return result;
}

static int append_rows(struct step_worker *worker, const struct piece *piece, size_t first,
                       size_t count, struct hdf5_writer *writer, struct error *err)
{
    TRY(load_rows(worker, piece, first, count, err));
    return hdf5_append(writer, worker->batch, (struct selection){.count = count}, err);
}

static int visit_pieces(struct step_worker *worker, struct bytes rows, piece_visitor *visit,
                        struct hdf5_writer *writer, struct error *err)
{
    struct wire in = wire_open(rows);
    uint64_t skip = wire_get(&in);
    for (uint64_t left = wire_get(&in); left; skip = 0) {
        struct piece piece = piece_get(&in);
        TRY(wire_check(&in, "a task", err));
        TRY(task_check_stop(worker->env, err));
        size_t count = MIN(left, piece.rows - skip);
        TRY(visit(worker, &piece, skip, count, writer, err));
        left -= count;
    }
    return 0;
}

static int write_rows(struct step_worker *worker, struct bytes rows, const char *path,
                      struct hdf5_profile *profile, struct error *err)
{
    struct hdf5_writer *writer =
        hdf5_writer_create(worker->layout.stored, worker->layout.output.codec);
    bool written = visit_pieces(worker, rows, survey_rows, writer, err) == 0 &&
                   hdf5_open(writer, path, err) == 0 &&
                   visit_pieces(worker, rows, append_rows, writer, err) == 0 &&
                   hdf5_finish(writer, profile, err) == 0;
    hdf5_writer_destroy(writer);
    if (!written)
        unlink(path);
    return written ? 0 : -1;
}

static const char *draft_path(struct step_worker *worker, uint64_t number)
{
    worker->bytes.size = 0;
    buffer_format(&worker->bytes, "%s/%016" PRIx64 ".h5", worker->draft_dir, number);
    return buffer_string(&worker->bytes);
}

static int write_draft(struct step_worker *worker, struct bytes rows, uint64_t number,
                       struct buffer *result, struct error *err)
{
    const char *path = draft_path(worker, number);
    struct hdf5_profile profile;
    struct stat info;
    TRY(write_rows(worker, rows, path, &profile, err));
    if (stat(path, &info) < 0)
        return error_system(err, "cannot look at %s", path);
    wire_put(result, number);
    wire_put(result, (uint64_t)info.st_size);
    for (int step = 0; step < HDF5_PROFILE_STEPS; step++)
        wire_put_double(result, profile.bytes[step]);
    return 0;
}

/* A draft has no checksum, so it must be whole on disk before the journal names it. */
static int sync_draft(const char *path, struct error *err)
{
    struct file file;
    TRY(file_open(&file, path, O_WRONLY, err));
    int result = file_sync(&file, err);
    file_close(&file);
    return result;
}

static int run_drafts(void *worker, struct bytes task, struct buffer *result, struct error *err)
{
    uint64_t first_number = unique_number() / 2 + 1, number = first_number;
    for (struct wire in = wire_open(task); in.rest.size; number++) {
        wire_get(&in);
        TRY(write_draft(worker, wire_get_bytes(&in), number, result, err));
    }
    number = first_number;
    for (struct wire in = wire_open(task); in.rest.size; number++) {
        bool is_sample = wire_get(&in);
        wire_get_bytes(&in);
        if (is_sample)
            unlink(draft_path(worker, number));
        else
            TRY(sync_draft(draft_path(worker, number), err));
    }
    return 0;
}

/* An interrupted attempt may have taken the draft. Writing it again gives the same bytes. */
static int write_file(struct step_worker *worker, struct bytes recipe, const char *path,
                      struct error *err)
{
    struct wire in = wire_open(recipe);
    uint64_t number = wire_get(&in);
    if (number && rename(draft_path(worker, number), path) == 0)
        return 0;
    if (number && errno != ENOENT)
        return error_system(err, "cannot create %s", path);
    struct hdf5_profile profile;
    return write_rows(worker, in.rest, path, &profile, err);
}

static int run_files(void *worker, struct bytes task, struct buffer *result, struct error *err)
{
    return file_task_run(worker, task, write_file, result, err);
}

const struct task_kind hdf5_draft_task_kind = {"draft hdf5", step_worker_open, run_drafts,
                                               step_worker_close};
const struct task_kind hdf5_file_task_kind = {"write hdf5", step_worker_open, run_files,
                                              step_worker_close};
