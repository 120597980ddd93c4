#include "core/base/word.h"
#include "core/table/batch_form.h"

void batch_codec_release(struct batch_codec *codec)
{
    free(codec->entry_of_code);
    free(codec->entry_codes);
    free(codec->ends);
    free(codec->cells);
    *codec = (struct batch_codec){0};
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

/* Writes them whole, and then closes up the bytes that differ. Compiled once for each width. */
ALWAYS_INLINE void put_numbers(struct buffer *out, const char *values, size_t width,
                               struct selection rows)
{
    size_t head = out->size;
    buffer_reserve(out, 1 + width);
    out->size += 1 + width;
    put_values(out, values, width, rows);
    char *start = out->data + head + 1 + width;
    uint64_t first = item_at(start, width, 0), differences = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        differences |= item_at(start, width, i) ^ first;
    size_t kept = (bit_width(differences | 1) + 7) / 8;
    uint64_t common = first & ~word_mask((long)kept);
    out->data[head] = (char)kept;
    memcpy(out->data + head + 1, &common, width);
    if (kept == width)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t number = item_at(start, width, i);
        memcpy(start + i * kept, &number, width);
    }
    out->size -= rows.count * (width - kept);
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

static bool has_nulls(const struct column *column, size_t rows)
{
    return memchr(column->valid, 0, rows);
}

static void put_column(struct batch_codec *codec, const struct column *column, bool with_nulls,
                       struct selection rows, struct buffer *out)
{
    buffer_append_byte(out, with_nulls);
    if (with_nulls)
        put_values(out, (const char *)column->valid, 1, rows);
    if (!type_is_text(column->type)) {
        size_t width = type_width(column->type);
        if (width == sizeof(uint32_t))
            put_numbers(out, column->values, sizeof(uint32_t), rows);
        else if (width == sizeof(uint64_t))
            put_numbers(out, column->values, sizeof(uint64_t), rows);
        else
            put_values(out, column->values, width, rows);
        return;
    }
    reserve_rows(codec, 2 * rows.count);
    bool repeats_are_rare = column->texts.unshared || rows.count < column->texts.count / 32;
    if (!repeats_are_rare || !put_text_per_row(codec, column, rows, out))
        put_texts(codec, column, rows, out);
}

static void put_head(struct buffer *out, size_t rows, size_t column_count)
{
    wire_put(out, rows);
    wire_put(out, column_count);
}

static void put_padding(struct buffer *out)
{
    memset(buffer_reserve(out, TEXT_PADDING), 0, TEXT_PADDING);
    out->size += TEXT_PADDING;
}

void batch_encode(struct batch_codec *codec, const struct batch *batch, size_t column_count,
                  struct selection rows, struct buffer *out)
{
    put_head(out, rows.count, column_count);
    for (size_t i = 0; i < column_count && rows.count; i++) {
        const struct column *column = &batch->columns[i];
        put_column(codec, column, has_nulls(column, batch->rows), rows, out);
    }
    put_padding(out);
}

void batch_splitter_begin(struct batch_splitter *splitter, const struct batch *batch,
                          size_t column_count, const struct selection *selections, size_t count)
{
    splitter->batch = batch;
    splitter->column_count = column_count;
    splitter->selections = selections;
    splitter->left = count;
    splitter->ready = 0;
    /* Growing step by step would copy the fragments, and touch twice their memory. */
    splitter->fragments.size = 0;
    buffer_reserve(&splitter->fragments, count ? batch_bytes(batch) : 0);
    splitter->cursors = memory_resize(splitter->cursors, column_count, sizeof *splitter->cursors);
}

/* Encodes the columns of the next selections, each fragment after its size. A string is copied for
 * every selection that has it, so a column that swells leaves some for the next round. */
static void encode_round(struct batch_splitter *splitter)
{
    const struct batch *batch = splitter->batch;
    struct buffer *out = &splitter->fragments;
    out->size = 0;
    splitter->ready = splitter->left;
    for (size_t c = 0; c < splitter->column_count; c++) {
        const struct column *column = &batch->columns[c];
        bool with_nulls = has_nulls(column, batch->rows);
        size_t limit = out->size + 64 * batch->rows + 8 * column->texts.bytes.size;
        splitter->cursors[c] = out->size;
        for (size_t i = 0; i < splitter->ready; i++) {
            uint32_t size = 0;
            buffer_append(out, &size, sizeof size);
            size_t start = out->size;
            put_column(&splitter->codec, column, with_nulls, splitter->selections[i], out);
            size = (uint32_t)(out->size - start);
            memcpy(out->data + start - sizeof size, &size, sizeof size);
            if (out->size > limit)
                splitter->ready = i + 1;
        }
    }
}

void batch_splitter_next(struct batch_splitter *splitter, struct buffer *out)
{
    if (!splitter->ready)
        encode_round(splitter);
    put_head(out, splitter->selections->count, splitter->column_count);
    for (size_t c = 0; c < splitter->column_count; c++) {
        const char *fragment = splitter->fragments.data + splitter->cursors[c];
        uint32_t size;
        memcpy(&size, fragment, sizeof size);
        buffer_append(out, fragment + sizeof size, size);
        splitter->cursors[c] += sizeof size + size;
    }
    put_padding(out);
    splitter->selections++;
    splitter->left--;
    splitter->ready--;
}

void batch_splitter_release(struct batch_splitter *splitter)
{
    batch_codec_release(&splitter->codec);
    buffer_release(&splitter->fragments);
    free(splitter->cursors);
    *splitter = (struct batch_splitter){0};
}
