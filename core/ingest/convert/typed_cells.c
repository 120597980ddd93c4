#include "core/ingest/convert/typed_cells.h"

bool typed_rows_copy(struct typed_rows rows, struct column *column, size_t first)
{
    enum type_id from = rows.type.id, to = column->type.id;
    const void *in = rows.column.values;
    void *out = (char *)column->values + first * type_width(column->type);
    if (type_equal(rows.type, column->type) && !type_is_text(rows.type))
        memcpy(out, in, rows.count * type_width(rows.type));
    else if (from == TYPE_INTEGER && to == TYPE_BIGINT)
        for (size_t i = 0; i < rows.count; i++)
            ((int64_t *)out)[i] = ((const int32_t *)in)[i];
    else if (from == TYPE_FLOAT && to == TYPE_DOUBLE)
        for (size_t i = 0; i < rows.count; i++)
            ((double *)out)[i] = ((const float *)in)[i];
    else
        return false;
    memcpy(column->valid + first, rows.column.valid, rows.count);
    return true;
}

static void pad(struct buffer *text)
{
    memset(buffer_reserve(text, TEXT_PADDING), 0, TEXT_PADDING);
    text->size += TEXT_PADDING;
}

struct column_cells typed_cells_of(struct typed_cells *room, struct typed_rows rows)
{
    if (type_is_text(rows.type))
        return (struct column_cells){rows.text, rows.column.values, rows.count};
    struct cell *cells = (void *)buffer_reserve(&room->cells, rows.count * sizeof *cells);
    struct column column = {.type = rows.type, .values = (void *)rows.column.values};
    room->text.size = 0;
    pad(&room->text);
    for (size_t i = 0; i < rows.count; i++) {
        size_t start = room->text.size;
        if (rows.column.valid[i])
            column_format(&column, i, &room->text);
        cells[i] = (struct cell){(uint32_t)start, (uint32_t)(room->text.size - start)};
    }
    pad(&room->text);
    return (struct column_cells){room->text.data, cells, rows.count};
}

void typed_cells_release(struct typed_cells *room)
{
    buffer_release(&room->text);
    buffer_release(&room->cells);
}
