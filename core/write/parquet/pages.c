#include "core/write/parquet/pages.h"

#include <isa-l/crc.h>

#include "core/write/parquet/packing.h"
#include "core/write/parquet/thrift.h"

enum page_type { PAGE_DICTIONARY = 2, PAGE_DATA_V2 = 3 };

enum {
    /* A page and its compressed form stay in the second-level cache. */
    PAGE_ROWS = 32768,
    PAGE_BYTES = 256 << 10,
    /* Sizes are signed 32-bit numbers, and a codec may add a sixth. */
    PAGE_LIMIT = 1536 << 20,
    SMALLEST_COMPRESSED = 48,
};

static size_t count_valid(const uint8_t *valid, size_t rows)
{
    size_t count = 0, i = 0;
    for (uint64_t words[4]; i + sizeof words <= rows; i += sizeof words) {
        memcpy(words, valid + i, sizeof words);
        count += (words[0] + words[1] + words[2] + words[3]) * 0x0101010101010101 >> 56;
    }
    for (; i < rows; i++)
        count += valid[i];
    return count;
}

void pages_begin_chunk(struct page_writer *pages, const uint8_t *valid, size_t rows)
{
    pages->valid = valid;
    pages->chunk = (struct chunk_summary){
        .rows = rows,
        .nulls = rows - count_valid(valid, rows),
        .start = pages->out.size,
    };
}

static int encode_body(struct page_writer *pages, const struct page_source *source, size_t first,
                       size_t count, struct error *err)
{
    pages->body.size = 0;
    source->encode(source, first, count, &pages->body);
    if (pages->body.size <= PAGE_LIMIT)
        return 0;
    return error_set(err, ERROR_FAILED, "%s of values do not fit in a Parquet page",
                     size_text(pages->body.size).text);
}

/* A page is compressed straight into its place, where the codec's work hides the wait for memory.
 * Its header, whose size is known only then, is put before it afterwards. */
static size_t page_start(const struct page_writer *pages)
{
    return MAX(pages->chunk.start, pages->chunk.end);
}

/* Writes the fields that all page headers have. */
static struct thrift begin_header(struct page_writer *pages, enum page_type type)
{
    size_t start = page_start(pages), size = pages->out.size - start;
    uint32_t crc = crc32_gzip_refl(0, (const uint8_t *)pages->out.data + start, size);
    pages->header.size = 0;
    struct thrift header = thrift_begin(&pages->header);
    thrift_i32(&header, 1, type);
    thrift_i32(&header, 2, (int32_t)(pages->levels_size + pages->body.size));
    thrift_i32(&header, 3, (int32_t)size);
    thrift_i32(&header, 4, (int32_t)crc);
    return header;
}

static void end_page(struct page_writer *pages, struct thrift *header)
{
    thrift_end(header);
    size_t start = page_start(pages), header_size = pages->header.size;
    buffer_reserve(&pages->out, header_size);
    char *page = pages->out.data + start;
    memmove(page + header_size, page, pages->out.size - start);
    memcpy(page, pages->header.data, header_size);
    pages->chunk.uncompressed_size += header_size + pages->levels_size + pages->body.size;
    pages->chunk.end = pages->out.size += header_size;
}

static int write_data_page(struct page_writer *pages, size_t rows, size_t nulls, struct error *err)
{
    struct bytes body = buffer_bytes(&pages->body);
    size_t start = pages->out.size;
    bool compressed = false;
    if (body.size >= SMALLEST_COMPRESSED) {
        TRY(compressor_run(pages->compressor, body, &pages->out, err));
        compressed = pages->out.size - start < body.size - body.size / 32;
    }
    if (!compressed) {
        pages->out.size = start;
        buffer_append(&pages->out, body.data, body.size);
    }

    struct thrift header = begin_header(pages, PAGE_DATA_V2);
    struct thrift data = thrift_struct(&header, 8);
    thrift_i32(&data, 1, (int32_t)rows); /* num_values, nulls included */
    thrift_i32(&data, 2, (int32_t)nulls);
    thrift_i32(&data, 3, (int32_t)rows);
    thrift_i32(&data, 4, pages->chunk.encoding);
    thrift_i32(&data, 5, (int32_t)pages->levels_size);
    thrift_i32(&data, 6, 0); /* the size of repetition levels */
    thrift_bool(&data, 7, compressed);
    thrift_end(&data);
    end_page(pages, &header);
    return 0;
}

/* Begins a page with which of its rows hold a value, and returns how many do. */
static size_t encode_levels(struct page_writer *pages, size_t first_row, size_t rows)
{
    size_t count = pages->chunk.nulls ? count_valid(pages->valid + first_row, rows) : rows;
    if (count == 0 || count == rows)
        pack_run(count != 0, rows, 1, &pages->out);
    else
        pack_hybrid_flags(pages->valid + first_row, rows, &pages->out);
    pages->levels_size = pages->out.size - page_start(pages);
    return count;
}

int pages_write_values(struct page_writer *pages, const struct page_source *values,
                       struct error *err)
{
    struct chunk_summary *chunk = &pages->chunk;
    chunk->encoding = values->encoding;
    chunk->data_start = pages->out.size;
    size_t page_count = MAX(chunk->rows / PAGE_ROWS, values->bytes / PAGE_BYTES) + 1;
    size_t page_rows = (chunk->rows + page_count - 1) / page_count;
    /* Readers unpack fastest from a word's start, and take rows by powers of two. */
    page_rows = (size_t)1 << bit_width(page_rows - 1);
    for (size_t row = 0, first = 0; row < chunk->rows; row += page_rows) {
        size_t rows = MIN(page_rows, chunk->rows - row);
        size_t count = encode_levels(pages, row, rows);
        TRY(encode_body(pages, values, first, count, err));
        TRY(write_data_page(pages, rows, rows - count, err));
        first += count;
    }
    return 0;
}

static void encode_codes(const struct page_source *source, size_t first, size_t count,
                         struct buffer *out)
{
    const uint32_t *codes = source->values;
    buffer_append_byte(out, (char)source->width);
    pack_hybrid_codes(codes + first, count, (unsigned)source->width, out);
}

int pages_write_coded(struct page_writer *pages, const struct page_source *entries,
                      size_t entry_count, const uint32_t *codes, struct error *err)
{
    pages->levels_size = 0;
    TRY(encode_body(pages, entries, 0, entry_count, err));
    TRY(compressor_run(pages->compressor, buffer_bytes(&pages->body), &pages->out, err));
    struct thrift header = begin_header(pages, PAGE_DICTIONARY);
    struct thrift dictionary = thrift_struct(&header, 7);
    thrift_i32(&dictionary, 1, (int32_t)entry_count);
    thrift_i32(&dictionary, 2, ENCODING_PLAIN);
    thrift_end(&dictionary);
    end_page(pages, &header);

    struct page_source source = {ENCODING_DICTIONARY, encode_codes, codes,
                                 .width = bit_width((entry_count - 1) | 1)};
    return pages_write_values(pages, &source, err);
}

void pages_release(struct page_writer *pages)
{
    compressor_destroy(pages->compressor);
    buffer_release(&pages->out);
    buffer_release(&pages->header);
    buffer_release(&pages->body);
}
