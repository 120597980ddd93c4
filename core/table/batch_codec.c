/* The form is: rows, columns, each column, and TEXT_PADDING zeros, so that wide loads are safe.
 *   column   has nulls; if so, a byte per row; then values as in memory, or texts
 *   texts    entries; repeats; their bytes; where each ends; if there are repeats, each row's entry
 * With no repeats there is an entry per row, null or not. Ends and entry numbers are packed in as
 * few whole bytes as the largest needs. */
#include "core/table/batch_codec.h"

#include "core/base/cpu.h"

void batch_codec_release(struct batch_codec *codec)
{
    free(codec->entry_of_code);
    free(codec->entry_codes);
    free(codec->ends);
    free(codec->cells);
    *codec = (struct batch_codec){0};
}

static void reserve_rows(struct batch_codec *codec, size_t rows)
{
    if (rows < codec->row_capacity)
        return;
    codec->cells = memory_grow(codec->cells, &codec->row_capacity, rows + 1, sizeof *codec->cells);
    codec->entry_codes = memory_resize(codec->entry_codes, codec->row_capacity, sizeof(uint32_t));
    codec->ends = memory_resize(codec->ends, codec->row_capacity, sizeof(uint32_t));
}

static size_t packed_width(size_t largest)
{
    return 1 + (largest > 0xff) + (largest > 0xffff) + (largest > 0xffffff);
}

static void put_packed(struct buffer *out, const uint32_t *numbers, size_t count, size_t largest)
{
    size_t width = packed_width(largest);
    char *to = buffer_reserve(out, count * width + sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, &numbers[i], sizeof *numbers);
    out->size += count * width;
}

ALWAYS_INLINE void gather(char *to, const char *from, size_t width, struct selection rows)
{
    for (size_t i = 0; i < rows.count; i++)
        memcpy(to + i * width, from + rows.rows[i] * width, width);
}

static void put_values(struct buffer *out, const char *values, size_t width, struct selection rows)
{
    char *to = buffer_reserve(out, rows.count * width);
    out->size += rows.count * width;
    if (!rows.rows)
        memcpy(to, values + rows.first * width, rows.count * width);
    else if (width == 1)
        gather(to, values, 1, rows);
    else if (width == 4)
        gather(to, values, 4, rows);
    else if (width == 8)
        gather(to, values, 8, rows);
    else
        gather(to, values, width, rows);
}

static void put_valid(struct buffer *out, const struct column *column, struct selection rows)
{
    size_t flag_at = out->size;
    buffer_append_byte(out, 1);
    put_values(out, (const char *)column->valid, 1, rows);
    if (!memchr(out->data + flag_at + 1, 0, rows.count)) {
        out->data[flag_at] = 0;
        out->size = flag_at + 1;
    }
}

/* Writes the strings that `cells` mark in the column's texts. */
static void put_entries(struct batch_codec *codec, const struct texts *texts, size_t count,
                        size_t repeats, struct buffer *out)
{
    const struct cell *cells = codec->cells;
    uint32_t *ends = codec->ends;
    uint32_t size = 0;
    for (size_t i = 0; i < count; i++)
        ends[i] = size += cells[i].size;
    wire_put(out, count);
    wire_put(out, repeats);
    wire_put(out, size);
    char *to = buffer_reserve(out, (size_t)size + TEXT_PADDING);
    const char *heap = texts->bytes.data;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = cells[i];
        for (size_t done = 0; done < cell.size; done += TEXT_PADDING)
            memcpy(to + done, heap + cell.start + done, TEXT_PADDING);
        to += cell.size;
    }
    out->size += size;
    put_packed(out, ends, count, size);
}

static struct cell cell_of_code(const uint32_t *offsets, uint32_t code)
{
    return (struct cell){offsets[code], offsets[code + 1] - offsets[code]};
}

/* Declines if repeats would make that bigger than all the column's strings together. */
static bool put_text_per_row(struct batch_codec *codec, const struct column *column,
                             struct selection rows, struct buffer *out)
{
    const uint32_t *codes = column->values;
    const uint32_t *offsets = column->texts.offsets;
    const uint8_t *valid = column->valid;
    struct cell *cells = codec->cells;
    size_t bytes = 0;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        cells[i] = valid[row] ? cell_of_code(offsets, codes[row]) : (struct cell){0, 0};
        bytes += cells[i].size;
    }
    if (bytes > column->texts.bytes.size)
        return false;
    put_entries(codec, &column->texts, rows.count, 0, out);
    return true;
}

/* Numbers the strings of the rows from 1, in order of arrival, with 0 for null. */
static size_t number_entries(struct batch_codec *codec, const struct column *column,
                             struct selection rows, uint32_t *entry_of_row, size_t *values)
{
    if (codec->code_capacity <= column->texts.count) {
        free(codec->entry_of_code);
        codec->code_capacity = 2 * (size_t)column->texts.count + 1;
        codec->entry_of_code = memory_new(codec->code_capacity, sizeof(uint32_t));
    }
    const uint32_t *codes = column->values;
    const uint8_t *valid = column->valid;
    uint32_t *entry_of_code = codec->entry_of_code;
    uint32_t *entry_codes = codec->entry_codes;
    uint32_t entries = 0;
    size_t valid_rows = 0;
    /* Whether a string is new cannot be predicted, so this has no branches. */
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        uint32_t is_valid = valid[row];
        uint32_t code = codes[row] + is_valid;
        uint32_t entry = entry_of_code[code];
        uint32_t is_new = is_valid & !entry;
        entry_codes[entries] = code;
        entries += is_new;
        entry_of_row[i] = entry_of_code[code] = entry | (entries & (0 - is_new));
        valid_rows += is_valid;
    }
    for (uint32_t i = 0; i < entries; i++)
        entry_of_code[entry_codes[i]] = 0;
    *values = valid_rows;
    return entries;
}

static void put_texts(struct batch_codec *codec, const struct column *column, struct selection rows,
                      struct buffer *out)
{
    uint32_t *entry_of_row = codec->ends + rows.count;
    size_t values = 0;
    size_t entries = number_entries(codec, column, rows, entry_of_row, &values);
    if (entries == values && put_text_per_row(codec, column, rows, out))
        return;
    for (size_t i = 0; i < entries; i++)
        codec->cells[i] = cell_of_code(column->texts.offsets, codec->entry_codes[i] - 1);
    put_entries(codec, &column->texts, entries, values - entries, out);
    put_packed(out, entry_of_row, rows.count, entries);
}

void batch_encode(struct batch_codec *codec, const struct batch *batch, size_t column_count,
                  struct selection rows, struct buffer *out)
{
    reserve_rows(codec, 2 * rows.count);
    wire_put(out, rows.count);
    wire_put(out, column_count);
    for (size_t i = 0; i < column_count && rows.count; i++) {
        const struct column *column = &batch->columns[i];
        put_valid(out, column, rows);
        if (!type_is_text(column->type))
            put_values(out, column->values, type_width(column->type), rows);
        else if (!column->texts.unshared || !put_text_per_row(codec, column, rows, out))
            put_texts(codec, column, rows, out);
    }
    memset(buffer_reserve(out, TEXT_PADDING), 0, TEXT_PADDING);
    out->size += TEXT_PADDING;
}

size_t batch_encoded_rows(struct bytes encoded)
{
    struct wire in = wire_open(encoded);
    return wire_get(&in);
}

struct decoding {
    struct batch_codec *codec;
    struct wire in;
    size_t rows;         /* in the encoding */
    size_t first, count; /* those wanted */
    size_t at;           /* where they go in the batch */
};

struct packed {
    const char *data;
    size_t width;
    uint32_t mask;
};

static struct packed get_packed(struct wire *in, size_t count, size_t largest)
{
    size_t width = packed_width(largest);
    return (struct packed){wire_get_raw(in, count * width).data, width,
                           UINT32_MAX >> (32 - 8 * width)};
}

static uint32_t packed_at(struct packed packed, size_t i)
{
    uint32_t number;
    memcpy(&number, packed.data + i * packed.width, sizeof number);
    return number & packed.mask;
}

static void get_values(struct decoding *from, void *values, size_t width)
{
    struct bytes all = wire_get_raw(&from->in, from->rows * width);
    if (!from->in.broken)
        memcpy((char *)values + from->at * width, all.data + from->first * width,
               from->count * width);
}

/* Marks entries [first, first + count) in `cells`. Returns false if one lies outside `size`. */
static bool mark_entries(struct packed ends, size_t size, size_t first, size_t count,
                         struct cell *cells)
{
    uint32_t start = first ? packed_at(ends, first - 1) : 0;
    bool ascending = true;
    for (size_t i = 0; i < count; i++) {
        uint32_t end = packed_at(ends, first + i);
        ascending &= end >= start;
        cells[i] = (struct cell){start, end - start};
        start = end;
    }
    return ascending && start <= size;
}

/* Gives each row its entry's code, so that a string is looked up once however often it repeats. */
static bool get_repeated(struct decoding *from, struct column *column, struct bytes heap,
                         struct packed ends, size_t entries, size_t repeats)
{
    struct batch_codec *codec = from->codec;
    struct packed entry_of_row = get_packed(&from->in, from->rows, entries);
    if (from->in.broken || !entries || !mark_entries(ends, heap.size, 0, entries, codec->cells))
        return false;
    uint32_t *codes = (uint32_t *)column->values + from->at;
    const uint8_t *valid = column->valid + from->at;
    bool sound = true;
    if (from->count < from->rows) {
        struct cell *cells = codec->cells + entries;
        for (size_t i = 0; i < from->count; i++) {
            uint32_t entry = packed_at(entry_of_row, from->first + i) - valid[i];
            sound &= entry < entries;
            cells[i] = codec->cells[MIN(entry, entries - 1)];
        }
        texts_add_cells(&column->texts, heap.data, cells, valid, from->count, codes);
        return sound;
    }
    uint32_t *entry_codes = codec->entry_codes;
    entry_codes[0] = 0;
    column->texts.lookups += repeats; /* they count in favor of sharing */
    texts_add_cells(&column->texts, heap.data, codec->cells, NULL, entries, entry_codes + 1);
    for (size_t i = 0; i < from->count; i++) {
        uint32_t entry = packed_at(entry_of_row, i);
        sound &= entry <= entries;
        codes[i] = entry_codes[MIN(entry, entries)];
    }
    return sound;
}

static bool get_texts(struct decoding *from, struct column *column)
{
    size_t entries = wire_get_count(&from->in);
    size_t repeats = wire_get(&from->in);
    struct bytes heap = wire_get_bytes(&from->in);
    struct packed ends = get_packed(&from->in, entries, heap.size);
    if (from->in.broken)
        return false;
    reserve_rows(from->codec, entries + from->count);
    if (repeats)
        return get_repeated(from, column, heap, ends, entries, repeats);
    struct cell *cells = from->codec->cells;
    if (entries != from->rows || !mark_entries(ends, heap.size, from->first, from->count, cells))
        return false;
    texts_add_cells(&column->texts, heap.data, cells, column->valid + from->at, from->count,
                    (uint32_t *)column->values + from->at);
    return true;
}

static bool get_column(struct decoding *from, struct column *column)
{
    if (wire_get(&from->in))
        get_values(from, column->valid, 1);
    else
        memset(column->valid + from->at, 1, from->count);
    if (type_is_text(column->type))
        return get_texts(from, column);
    get_values(from, column->values, type_width(column->type));
    return !from->in.broken;
}

int batch_decode(struct batch_codec *codec, struct bytes encoded, size_t first, size_t count,
                 struct batch *batch, struct error *err)
{
    encoded.size -= MIN(encoded.size, TEXT_PADDING);
    struct decoding from = {codec, wire_open(encoded), 0, first, count, batch->rows};
    from.rows = wire_get(&from.in);
    bool sound = wire_get(&from.in) == batch->column_count && !from.in.broken &&
                 (from.rows <= encoded.size || !batch->column_count) && first <= from.rows &&
                 count <= from.rows - first;
    if (sound && count) {
        batch_reserve(batch, count);
        for (size_t i = 0; i < batch->column_count && sound; i++)
            sound = get_column(&from, &batch->columns[i]);
        sound = sound && !from.in.rest.size;
    }
    if (!sound)
        return error_set(err, ERROR_DAMAGED, "a batch of rows is damaged");
    batch->rows += count;
    return 0;
}
