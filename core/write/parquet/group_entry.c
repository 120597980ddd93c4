#include "core/write/parquet/group_entry.h"

#include "core/write/parquet/types.h"

enum { OFFSET_BYTES = 6, OFFSET_BITS = 7 * OFFSET_BYTES - 1, COLUMNS_FIELD = 1 };

static const int32_t codec_numbers[] = {
    [CODEC_NONE] = 0, [CODEC_SNAPPY] = 1, [CODEC_GZIP] = 2,
    [CODEC_ZSTD] = 6, [CODEC_LZ4] = 7, /* LZ4_RAW: readers disagree on the older LZ4 */
};

/* A zigzag varint with leading zeros. */
static void store_offset(char *at, uint64_t offset)
{
    for (int i = 0; i < OFFSET_BYTES; i++)
        at[i] = (char)((offset << 1 >> 7 * i & 0x7f) | (i + 1 < OFFSET_BYTES ? 0x80 : 0));
}

static void put_offset(struct group_entry *entry, struct thrift *column, int id, uint64_t offset)
{
    thrift_field(column, id, THRIFT_I64);
    wire_put(&entry->positions, entry->thrift.size);
    store_offset(buffer_reserve(&entry->thrift, OFFSET_BYTES), offset);
    entry->thrift.size += OFFSET_BYTES;
}

static void put_encodings(struct thrift *column, enum encoding encoding)
{
    bool coded = encoding == ENCODING_DICTIONARY;
    thrift_list(column, 2, THRIFT_I32, coded ? 3 : 2);
    if (coded)
        wire_put_signed(column->out, ENCODING_PLAIN);
    wire_put_signed(column->out, ENCODING_RLE);
    wire_put_signed(column->out, encoding);
}

static void put_statistics(struct thrift *column, const struct chunk_summary *chunk)
{
    const struct bounds *bounds = &chunk->bounds;
    struct thrift statistics = thrift_struct(column, 12);
    thrift_i64(&statistics, 3, chunk->nulls);
    if (bounds->known) {
        thrift_binary(&statistics, 5, (struct bytes){bounds->max.data, bounds->max.size});
        thrift_binary(&statistics, 6, (struct bytes){bounds->min.data, bounds->min.size});
        thrift_bool(&statistics, 7, !bounds->max.inexact);
        thrift_bool(&statistics, 8, !bounds->min.inexact);
    }
    thrift_end(&statistics);
}

void group_entry_begin(struct group_entry *entry, size_t column_count)
{
    entry->thrift.size = entry->positions.size = entry->uncompressed_size = 0;
    struct thrift group = thrift_begin(&entry->thrift);
    thrift_list(&group, COLUMNS_FIELD, THRIFT_STRUCT, column_count);
}

void group_entry_add(struct group_entry *entry, const struct field *field, enum codec codec,
                     const struct chunk_summary *chunk)
{
    struct thrift outer = thrift_begin(&entry->thrift);
    thrift_i64(&outer, 2, 0); /* file_offset: required, but deprecated */
    struct thrift column = thrift_struct(&outer, 3);
    thrift_i32(&column, 1, physical_type_of(field->type));
    put_encodings(&column, chunk->encoding);
    thrift_list(&column, 3, THRIFT_BINARY, 1); /* path_in_schema */
    wire_put_bytes(column.out, bytes_of(field->name));
    thrift_i32(&column, 4, codec_numbers[codec]);
    thrift_i64(&column, 5, chunk->rows);
    thrift_i64(&column, 6, chunk->uncompressed_size);
    thrift_i64(&column, 7, chunk->end - chunk->start);
    put_offset(entry, &column, 9, chunk->data_start);
    if (chunk->encoding == ENCODING_DICTIONARY)
        put_offset(entry, &column, 11, chunk->start);
    put_statistics(&column, chunk);
    thrift_end(&column);
    thrift_end(&outer);
    entry->uncompressed_size += chunk->uncompressed_size;
}

void group_entry_finish(struct group_entry *entry, uint64_t rows, uint64_t size, struct buffer *out)
{
    struct thrift group = {&entry->thrift, COLUMNS_FIELD};
    thrift_i64(&group, 2, entry->uncompressed_size);
    thrift_i64(&group, 3, rows);
    thrift_i64(&group, 6, size);
    thrift_end(&group);
    wire_put(out, rows);
    wire_put(out, size);
    wire_put_bytes(out, buffer_bytes(&entry->thrift));
    wire_put_bytes(out, buffer_bytes(&entry->positions));
}

void group_entry_release(struct group_entry *entry)
{
    buffer_release(&entry->thrift);
    buffer_release(&entry->positions);
}

int group_entry_place(struct bytes finished, uint64_t *offset, uint64_t *rows, struct buffer *out,
                      struct error *err)
{
    struct wire in = wire_open(finished);
    uint64_t start = *offset;
    *rows += wire_get(&in);
    *offset += wire_get(&in);
    struct bytes thrift = wire_get_bytes(&in);
    struct wire positions = wire_open(wire_get_bytes(&in));
    size_t base = out->size;
    buffer_append(out, thrift.data, thrift.size);
    while (positions.rest.size && !in.broken) {
        uint64_t at = wire_get(&positions);
        in.broken = positions.broken || at > thrift.size || thrift.size - at < OFFSET_BYTES;
        if (!in.broken) {
            struct wire old = wire_open((struct bytes){thrift.data + at, OFFSET_BYTES});
            store_offset(out->data + base + at, start + (wire_get(&old) >> 1));
        }
    }
    TRY(wire_check(&in, "a row group's metadata", err));
    if (*offset >> OFFSET_BITS)
        return error_set(err, ERROR_USAGE, "a Parquet file would pass the limit of %s",
                         size_text((uint64_t)1 << OFFSET_BITS).text);
    return 0;
}
