#include "core/map/value.h"

#include "core/base/utf8.h"
#include "core/write/escape.h"

static uint64_t number_get(struct wire *in)
{
    uint64_t number = 0;
    struct bytes bytes = wire_get_raw(in, sizeof number);
    if (!in->broken)
        memcpy(&number, bytes.data, sizeof number);
    return number;
}

static const char *word_get(struct wire *in)
{
    const char *word = wire_get_raw(in, strnlen(in->rest.data, in->rest.size) + 1).data;
    return in->broken ? "" : word;
}

int value_open(struct value *value, struct bytes bytes, struct error *err)
{
    struct wire in = wire_open(bytes);
    value->shape = (enum value_shape)wire_get(&in);
    value->rows = number_get(&in);
    value->rest = in.rest;
    return wire_check(&in, "a task's value", err);
}

static uint32_t text_end(const struct value_column *column, size_t rows)
{
    uint32_t end = 0;
    if (rows)
        memcpy(&end, column->values + (rows - 1) * sizeof end, sizeof end);
    return end;
}

int value_next_column(struct value *value, struct value_column *column, struct error *err)
{
    if (!value->rest.size)
        return 0;
    struct wire in = wire_open(value->rest);
    *column = (struct value_column){.name = word_get(&in)};
    const char *type = word_get(&in);
    struct wire body = wire_open(wire_get_raw(&in, number_get(&in)));
    TRY(wire_check(&in, "a task's value", err));
    value->rest = in.rest;
    if (strcmp(type, "NULL") == 0)
        column->kind = KIND_NULL;
    else if (strcmp(type, "JSON") == 0)
        column->kind = KIND_JSON;
    else if (strcmp(type, "PICKLE") == 0)
        *column = (struct value_column){column->name, KIND_PICKLE, .type.id = TYPE_BINARY};
    else
        TRY(type_parse(type, &column->type, err));
    column->valid = (const uint8_t *)wire_get_raw(&body, value->rows).data;
    if (column->kind != KIND_NULL)
        column->values = wire_get_raw(&body, value->rows * type_width(column->type)).data;
    column->text = body.rest;
    if (!body.broken && column->values && type_is_text(column->type))
        body.broken = text_end(column, value->rows) != column->text.size;
    return wire_check(&body, "a task's value", err) < 0 ? -1 : 1;
}

struct bytes value_cell_text(const struct value_column *column, size_t row, struct buffer *room)
{
    if (type_is_text(column->type)) {
        uint32_t start = text_end(column, row);
        return (struct bytes){column->text.data + start, text_end(column, row + 1) - start};
    }
    int128 cell;
    size_t width = type_width(column->type);
    memcpy(&cell, column->values + row * width, width);
    room->size = 0;
    column_format(&(struct column){column->type, .values = &cell}, 0, room);
    return buffer_bytes(room);
}

void value_cell_json(const struct value_column *column, size_t row, struct buffer *room,
                     struct buffer *out)
{
    struct bytes text = column->valid[row] ? value_cell_text(column, row, room) : bytes_of("null");
    if (!column->valid[row] || column->kind == KIND_JSON) {
        buffer_append(out, text.data, text.size);
    } else if (column->type.id == TYPE_BINARY) {
        buffer_append_byte(out, '"');
        escape_binary(out, text);
        buffer_append_byte(out, '"');
    } else {
        escape_json_value(out, column->type, text);
    }
}

void value_put_output(struct buffer *out, struct bytes output)
{
    bool is_text = utf8_valid_size(output) == output.size;
    if (is_text && output.size && output.data[output.size - 1] == '\n')
        output.size--;
    uint32_t end = (uint32_t)output.size;
    buffer_append_byte(out, SHAPE_SCALAR);
    buffer_append(out, &(uint64_t){1}, sizeof(uint64_t));
    buffer_format(out, "value%c%s%c", 0, is_text ? "STRING" : "BINARY", 0);
    buffer_append(out, &(uint64_t){1 + sizeof end + output.size}, sizeof(uint64_t));
    buffer_append_byte(out, 1);
    buffer_append(out, &end, sizeof end);
    buffer_append(out, output.data, output.size);
}
