#include "core/write/hdf5.h"

#include "core/base/installation.h"
#include "core/write/compressor.h"
#include "core/write/hdf5/items.h"

/* All datasets are cut into chunks at the same rows. */
enum {
    MOST_CHUNK_ROWS = 16384,
    CHUNK_BYTES = 1 << 20, /* what a reader's chunk cache holds by default */
    FEWEST_CHUNK_ROWS = 512,
    ALL_CHUNKS_BYTES = 32 << 20, /* one chunk of every dataset is in memory at once */
    VARIABLE_ITEM_BYTES = 36,    /* a reference, a heap object's header, and its padding */
};

struct dataset {
    struct dataset_spec spec;
    int number;
    struct buffer chunk;
};

struct hdf5_writer {
    struct schema schema;
    enum codec codec;
    struct compressor *compressor;
    struct column_survey *surveys;
    uint64_t rows, rows_done;

    const struct hdf5_library *library;
    struct hdf5_file *file;
    struct dataset *datasets;
    size_t dataset_count, chunk_rows;
    struct buffer room, compressed;
    struct hdf5_profile profile;
};

struct hdf5_writer *hdf5_writer_create(struct schema schema, enum codec codec)
{
    struct hdf5_writer *writer = memory_new(1, sizeof *writer);
    writer->schema = schema;
    writer->codec = codec;
    writer->compressor = compressor_create(codec, WRAPPER_ZLIB);
    writer->surveys = memory_new(schema.count, sizeof *writer->surveys);
    writer->datasets = memory_new(2 * schema.count, sizeof *writer->datasets);
    return writer;
}

void hdf5_writer_destroy(struct hdf5_writer *writer)
{
    if (!writer)
        return;
    struct error ignored;
    if (writer->file)
        writer->library->close(writer->file, &ignored);
    for (size_t i = 0; i < writer->dataset_count; i++)
        buffer_release(&writer->datasets[i].chunk);
    buffer_release(&writer->room);
    buffer_release(&writer->compressed);
    compressor_destroy(writer->compressor);
    free(writer->datasets);
    free(writer->surveys);
    free(writer);
}

void hdf5_survey(const struct batch *batch, size_t column_count, struct selection rows,
                 struct buffer *out)
{
    wire_put(out, rows.count);
    for (size_t i = 0; i < column_count; i++)
        survey_put(out, &batch->columns[i], rows);
}

int hdf5_expect(struct hdf5_writer *writer, struct bytes survey, struct error *err)
{
    struct wire in = wire_open(survey);
    writer->rows += wire_get(&in);
    for (size_t i = 0; i < writer->schema.count; i++)
        survey_merge(&writer->surveys[i], &in);
    return wire_check(&in, "a survey of rows", err);
}

static void plan_column(struct hdf5_writer *writer, size_t position)
{
    const struct field *field = &writer->schema.fields[position];
    struct dataset_spec values = {field, position, .deflated = writer->codec == CODEC_GZIP};
    struct dataset_spec mask = values;
    survey_choose_form(&writer->surveys[position], writer->rows, &values);
    /* Floats that were written with few digits repeat whole, which shuffling would hide. */
    values.shuffled = values.deflated && values.form == FORM_NUMBERS && values.item_size > 1 &&
                      field->type.id != TYPE_FLOAT && field->type.id != TYPE_DOUBLE;
    writer->datasets[writer->dataset_count++].spec = values;
    mask.is_null_mask = true;
    mask.item_size = 1;
    if (writer->surveys[position].has_nulls)
        writer->datasets[writer->dataset_count++].spec = mask;
}

static size_t choose_chunk_rows(const struct hdf5_writer *writer)
{
    size_t widest = 1, row_bytes = 1;
    for (size_t i = 0; i < writer->dataset_count; i++) {
        widest = MAX(widest, writer->datasets[i].spec.item_size);
        row_bytes += writer->datasets[i].spec.item_size;
    }
    size_t most = MIN(MAX(CHUNK_BYTES / widest, FEWEST_CHUNK_ROWS), MOST_CHUNK_ROWS);
    most = MIN(most, ALL_CHUNKS_BYTES / row_bytes + 1);
    /* The last chunk is stored at full size, so leave it little to spare. */
    uint64_t chunks = (writer->rows + most - 1) / most;
    return (writer->rows + chunks - 1) / chunks;
}

int hdf5_open(struct hdf5_writer *writer, const char *path, struct error *err)
{
    for (size_t i = 0; i < writer->schema.count; i++)
        plan_column(writer, i);
    writer->chunk_rows = choose_chunk_rows(writer);
    writer->library = helper_symbol("hdf5.so", "hdf5_library", err);
    if (!writer->library)
        return -1;
    writer->file = writer->library->create(path, writer->rows, err);
    if (!writer->file)
        return -1;
    for (size_t i = 0; i < writer->dataset_count; i++) {
        struct dataset *dataset = &writer->datasets[i];
        dataset->spec.chunk_rows = writer->chunk_rows;
        dataset->number = writer->library->add(writer->file, &dataset->spec, err);
        TRY(dataset->number);
    }
    return 0;
}

/* Spreads `bytes` evenly over the rows from `first` to `end`. */
static void profile_add(struct hdf5_writer *writer, uint64_t first, uint64_t end, size_t bytes)
{
    double step_rows = (double)writer->rows / HDF5_PROFILE_STEPS;
    double from = (double)first / step_rows, to = (double)end / step_rows;
    for (int step = (int)from; step < to && step < HDF5_PROFILE_STEPS; step++)
        writer->profile.bytes[step] +=
            (double)bytes * (MIN(to, step + 1) - MAX(from, step)) / (to - from);
}

static int write_variable(struct hdf5_writer *writer, const struct dataset *dataset,
                          const struct column *column, struct selection rows, struct error *err)
{
    struct bytes *values = (void *)buffer_reserve(&writer->room, rows.count * sizeof *values);
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t row = writer->rows_done + i;
        values[i] = text_or_empty(column, selection_row(rows, i));
        profile_add(writer, row, row + 1, values[i].size + VARIABLE_ITEM_BYTES);
    }
    return writer->library->put_variable(writer->file, dataset->number, writer->rows_done, values,
                                         rows.count, err);
}

/* Stores the chunk whose last row is the one before `end`. */
static int write_chunk(struct hdf5_writer *writer, struct dataset *dataset, uint64_t end,
                       struct error *err)
{
    struct buffer *chunk = &dataset->chunk;
    size_t size = writer->chunk_rows * dataset->spec.item_size;
    memset(buffer_reserve(chunk, size - chunk->size), 0, size - chunk->size);
    struct bytes stored = {chunk->data, size};
    chunk->size = 0;
    if (dataset->spec.shuffled)
        stored = items_shuffle(stored, dataset->spec.item_size, &writer->room);
    writer->compressed.size = 0;
    TRY(compressor_run(writer->compressor, stored, &writer->compressed, err));
    stored = buffer_bytes(&writer->compressed);
    uint64_t first = (end - 1) / writer->chunk_rows * writer->chunk_rows;
    profile_add(writer, first, end, stored.size);
    return writer->library->put_chunk(writer->file, dataset->number, first, stored, err);
}

/* The rows lie in one chunk. */
static int append_to_chunk(struct hdf5_writer *writer, const struct batch *batch,
                           struct selection rows, struct error *err)
{
    uint64_t end = writer->rows_done + rows.count;
    for (size_t i = 0; i < writer->dataset_count; i++) {
        struct dataset *dataset = &writer->datasets[i];
        const struct column *column = &batch->columns[dataset->spec.position];
        if (form_is_variable(dataset->spec.form)) {
            TRY(write_variable(writer, dataset, column, rows, err));
            continue;
        }
        items_append(&dataset->spec, column, rows, &dataset->chunk);
        if (end % writer->chunk_rows == 0 || end == writer->rows)
            TRY(write_chunk(writer, dataset, end, err));
    }
    writer->rows_done = end;
    return 0;
}

int hdf5_append(struct hdf5_writer *writer, const struct batch *batch, struct selection rows,
                struct error *err)
{
    for (size_t done = 0, count; done < rows.count; done += count) {
        count = MIN(rows.count - done, writer->chunk_rows - writer->rows_done % writer->chunk_rows);
        TRY(append_to_chunk(writer, batch, selection_slice(rows, done, count), err));
    }
    return 0;
}

int hdf5_finish(struct hdf5_writer *writer, struct hdf5_profile *profile, struct error *err)
{
    struct hdf5_file *file = writer->file;
    writer->file = NULL;
    *profile = writer->profile;
    return writer->library->close(file, err);
}
