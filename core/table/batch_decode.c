#include "core/base/word.h"
#include "core/table/batch_form.h"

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

/* Compiled once for each width. */
ALWAYS_INLINE void get_numbers(struct decoding *from, char *values, size_t width)
{
    size_t kept = wire_get(&from->in);
    from->in.broken |= kept > width;
    struct bytes common = wire_get_raw(&from->in, width);
    struct bytes all = wire_get_raw(&from->in, from->rows * kept);
    if (from->in.broken)
        return;
    uint64_t high = item_at(common.data, width, 0), mask = word_mask((long)kept);
    const char *low = all.data + from->first * kept;
    values += from->at * width;
#pragma GCC unroll 4
    for (size_t i = 0, count = from->count; i < count; i++) {
        uint64_t number = high | (word_load(low + i * kept) & mask);
        memcpy(values + i * width, &number, width);
    }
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
    size_t width = type_width(column->type);
    if (width == sizeof(uint32_t))
        get_numbers(from, column->values, sizeof(uint32_t));
    else if (width == sizeof(uint64_t))
        get_numbers(from, column->values, sizeof(uint64_t));
    else
        get_values(from, column->values, width);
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
