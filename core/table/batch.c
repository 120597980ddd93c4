#include "core/table/batch.h"

struct batch *batch_create(struct schema schema)
{
    struct batch *batch = memory_new(1, sizeof *batch);
    batch->columns = memory_new(schema.count, sizeof *batch->columns);
    batch->column_count = schema.count;
    for (size_t i = 0; i < schema.count; i++)
        batch->columns[i].type = schema.fields[i].type;
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->column_count; i++) {
        free(batch->columns[i].valid);
        free(batch->columns[i].values);
        texts_release(&batch->columns[i].texts);
    }
    free(batch->columns);
    free(batch);
}

void batch_reserve(struct batch *batch, size_t extra)
{
    if (batch->capacity && batch->rows + extra <= batch->capacity)
        return;
    batch->capacity = MAX(batch->rows + extra, batch->capacity * 2 + 1);
    for (size_t i = 0; i < batch->column_count; i++) {
        struct column *column = &batch->columns[i];
        column->valid = memory_resize(column->valid, batch->capacity, 1);
        column->values = memory_resize(column->values, batch->capacity, type_width(column->type));
    }
}

void batch_expect(struct batch *batch, size_t rows)
{
    for (size_t i = 0; i < batch->column_count; i++)
        batch->columns[i].texts.expected = rows;
}

void batch_clear(struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++)
        texts_clear(&batch->columns[i].texts);
    batch->rows = 0;
}

size_t batch_bytes(const struct batch *batch)
{
    size_t bytes = 0;
    for (size_t i = 0; i < batch->column_count; i++) {
        const struct column *column = &batch->columns[i];
        bytes += batch->rows * (type_width(column->type) + 1) + column->texts.bytes.size +
                 column->texts.count * sizeof *column->texts.offsets;
    }
    return bytes;
}

void column_set_null(struct column *column, size_t first, size_t count)
{
    size_t width = type_width(column->type);
    memset(column->valid + first, 0, count);
    memset((char *)column->values + first * width, 0, count * width);
}
