#include "core/write/parquet/chunk.h"

#include "core/base/cpu.h"
#include "core/write/parquet/packing.h"
#include "core/write/parquet/types.h"

enum {
    LENGTH_BYTES = 4,           /* before each PLAIN string */
    FEWEST_DELTAS = 32,         /* fewer do not pay for a miniblock's padding */
    DICTIONARY_PAGE_BITS = 256, /* its header, and its offset in the footer */
    LONGEST_NUMBER_CODE = 17,
    WIDEST_NARROW_DELTA = 17,
    DELTA_READING_BITS = 4, /* a handicap: readers decode a dictionary twice as fast */
    FLOAT_BITS = 36,        /* about what a codec leaves of a measurement */
};

static const uint8_t *gather_valid(struct buffer *room, const uint8_t *valid, struct selection rows)
{
    if (!rows.rows)
        return valid + rows.first;
    uint8_t *out = (uint8_t *)buffer_reserve(room, rows.count);
#pragma GCC unroll 4
    for (size_t i = 0; i < rows.count; i++)
        out[i] = valid[rows.rows[i]];
    return out;
}

ALWAYS_INLINE void copy_value(char *to, size_t to_width, const char *from, size_t from_width)
{
    if (from_width == to_width)
        memcpy(to, from, to_width);
    else
        *(int64_t *)(void *)to = *(const int32_t *)(const void *)from;
}

/* In steps of a fixed size, which the compiler makes vectors of. */
static void widen(const int32_t *restrict from, size_t count, int64_t *restrict to)
{
    enum { STEP = 8 };
    size_t i = 0;
    for (; i + STEP <= count; i += STEP)
        for (size_t j = 0; j < STEP; j++)
            to[i + j] = from[i + j];
    for (; i < count; i++)
        to[i] = from[i];
}

/* The selected values that are not null, side by side. The next value overwrites a null, since a
 * branch on nulls cannot be predicted. Compiled once for each pair of widths. */
ALWAYS_INLINE const void *gather(struct chunk_writer *writer, const struct column *column,
                                 struct selection rows, size_t from_width, size_t width)
{
    const char *values = column->values;
    const uint8_t *valid = writer->pages.valid;
    if (!rows.rows && !writer->pages.chunk.nulls && from_width == width)
        return values + rows.first * width;
    char *start = buffer_reserve(&writer->values, rows.count * width), *out = start;
    if (rows.rows) {
#pragma GCC unroll 4
        for (size_t i = 0; i < rows.count; out += valid[i++] * width)
            copy_value(out, width, values + rows.rows[i] * from_width, from_width);
    } else if (!writer->pages.chunk.nulls) {
        widen((const int32_t *)column->values + rows.first, rows.count, (void *)out);
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < rows.count; out += valid[i++] * width)
            copy_value(out, width, values + (rows.first + i) * from_width, from_width);
    }
    return start;
}

static void encode_flags(const struct page_source *source, size_t first, size_t count,
                         struct buffer *out)
{
    pack_flags((const uint8_t *)source->values + first, count, out);
}

static int write_flags(struct page_writer *pages, const uint8_t *flags, size_t count,
                       struct error *err)
{
    bounds_of_flags(flags, count, &pages->chunk.bounds);
    struct page_source plain = {ENCODING_PLAIN, encode_flags, .values = flags};
    return pages_write_values(pages, &plain, err);
}

static void encode_wide_decimals(const struct page_source *source, size_t first, size_t count,
                                 struct buffer *out)
{
    const uint128 *values = source->values;
    for (size_t i = first; i < first + count; i++) {
        uint128 stored = swap_bytes_128(values[i]);
        buffer_append(out, &stored, sizeof stored);
    }
}

static int write_wide_decimals(struct page_writer *pages, const int128 *values, size_t count,
                               struct error *err)
{
    bounds_of_wide_decimals(values, count, &pages->chunk.bounds);
    struct page_source plain = {ENCODING_PLAIN, encode_wide_decimals, values,
                                .bytes = count * sizeof *values};
    return pages_write_values(pages, &plain, err);
}

static void encode_numbers(const struct page_source *source, size_t first, size_t count,
                           struct buffer *out)
{
    const int64_t *values = (const int64_t *)source->values + first;
    char *at = buffer_reserve(out, count * source->width);
    out->size += count * source->width;
    if (source->width == sizeof *values)
        memcpy(at, values, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(at + i * sizeof(int32_t), &values[i], sizeof(int32_t));
}

static void encode_deltas(const struct page_source *source, size_t first, size_t count,
                          struct buffer *out)
{
    pack_deltas((const int64_t *)source->values + first, count, out);
}

/* The most entries with which a dictionary beats an encoding that spends `rival_bits` a value. */
static size_t dictionary_limit(size_t count, double rival_bits, double entry_bits)
{
    double limit = count >= FEWEST_DELTAS; /* one long run beats anything */
    for (unsigned bits = 1; bits <= LONGEST_NUMBER_CODE && bits < rival_bits; bits++) {
        double spare_bits = (double)count * (rival_bits - bits) - DICTIONARY_PAGE_BITS;
        double entries = MIN(spare_bits / entry_bits, (double)(1U << bits));
        limit = MAX(limit, entries);
    }
    return (size_t)limit;
}

/* What a value would take, or -1 where deltas do not suit. */
static double bits_as_deltas(const int64_t *values, size_t count, unsigned width,
                             unsigned range_bits)
{
    /* A delta needs a bit more than the range, and may not be wider than its type. */
    if (count < FEWEST_DELTAS || range_bits > MIN(DELTA_MAX_RANGE_BITS, 8 * width - 1))
        return -1;
    double bits = deltas_estimate_bits(values, count);
    /* A codec leaves wide 32-bit numbers as they are, and readers then have only to copy them. */
    return width == sizeof(int32_t) && bits > WIDEST_NARROW_DELTA ? -1 : bits;
}

static int write_numbers(struct chunk_writer *writer, struct type type, const int64_t *values,
                         size_t count, struct error *err)
{
    struct page_writer *pages = &writer->pages;
    enum physical_type physical = physical_type_of(type);
    unsigned width = physical == PHYSICAL_INT32 || physical == PHYSICAL_FLOAT ? 4 : 8;
    struct number_range range = bounds_of_numbers(type, width, values, count, &pages->chunk.bounds);
    unsigned range_bits = bit_width(range.span);
    double delta_bits = bits_as_deltas(values, count, width, range_bits);
    bool use_deltas = delta_bits >= 0;
    /* A codec turns the equal high bytes of an integer into a copy of two or three bytes. */
    unsigned plain_bits =
        MIN(8 * width, physical == PHYSICAL_DOUBLE ? FLOAT_BITS : range_bits + 20);
    double rival_bits = use_deltas ? delta_bits + DELTA_READING_BITS : plain_bits;

    struct dictionary *dictionary = &writer->dictionary;
    struct page_source source = {ENCODING_PLAIN, encode_numbers, values, .width = width};
    size_t limit = dictionary_limit(count, rival_bits, plain_bits);
    if (dictionary_of_numbers(dictionary, values, count, range, limit)) {
        source.values = dictionary->numbers;
        return pages_write_coded(pages, &source, dictionary->size, dictionary->codes, err);
    }
    if (use_deltas)
        source = (struct page_source){ENCODING_DELTA, encode_deltas, .values = values};
    return pages_write_values(pages, &source, err);
}

static size_t plain_text_bytes(const struct texts *texts, const uint32_t *codes, size_t count)
{
    size_t bytes = count * LENGTH_BYTES;
    for (size_t i = 0; i < count; i++)
        bytes += texts_at(texts, codes[i]).size;
    return bytes;
}

/* May write into the padding. Returns the text's end. */
ALWAYS_INLINE char *put_text(char *at, struct bytes text)
{
    if (text.size <= TEXT_PADDING)
        memcpy(at, text.data, TEXT_PADDING);
    else
        memcpy(at, text.data, text.size);
    return at + text.size;
}

static void encode_texts(const struct page_source *source, size_t first, size_t count,
                         struct buffer *out)
{
    const uint32_t *codes = (const uint32_t *)source->values + first;
    const struct texts texts = *source->texts; /* a copy, which no store below can alias */
    size_t bytes = plain_text_bytes(&texts, codes, count);
    char *at = buffer_reserve(out, bytes + TEXT_PADDING);
    out->size += bytes;
    for (size_t i = 0; i < count; i++) {
        struct bytes text = texts_at(&texts, codes[i]);
        memcpy(at, &text.size, LENGTH_BYTES);
        at = put_text(at + LENGTH_BYTES, text);
    }
}

/* Builds the dictionary where strings may repeat. Sets *plain_bytes if it does not pay. */
static bool text_dictionary_pays(struct dictionary *dictionary, const struct texts *texts,
                                 const uint32_t *codes, size_t count, size_t *plain_bytes)
{
    if (texts->unshared) {
        *plain_bytes = plain_text_bytes(texts, codes, count);
        /* Long strings may have been shared many times before the sharing stopped. */
        if (*plain_bytes <= 2 * texts->bytes.size + count * LENGTH_BYTES)
            return false;
    }
    dictionary_of_codes(dictionary, codes, count, texts->count);
    if (count >= FEWEST_DELTAS && dictionary->size <= count / 2)
        return true;
    *plain_bytes = plain_text_bytes(texts, codes, count);
    size_t saved_bytes = *plain_bytes - plain_text_bytes(texts, dictionary->used, dictionary->size);
    /* A codec would about halve the text, and would leave the codes as they are. */
    return 8 * saved_bytes / 2 > count * bit_width(dictionary->size) + DICTIONARY_PAGE_BITS;
}

static int write_texts(struct chunk_writer *writer, const struct texts *texts,
                       const uint32_t *codes, size_t count, struct error *err)
{
    struct page_writer *pages = &writer->pages;
    struct dictionary *dictionary = &writer->dictionary;
    struct page_source source = {ENCODING_PLAIN, encode_texts, codes, .texts = texts};
    if (text_dictionary_pays(dictionary, texts, codes, count, &source.bytes)) {
        source.values = dictionary->used;
        bounds_of_texts(texts, dictionary->used, dictionary->size, &pages->chunk.bounds);
        return pages_write_coded(pages, &source, dictionary->size, dictionary->codes, err);
    }
    bounds_of_texts(texts, codes, count, &pages->chunk.bounds);
    /* DELTA_LENGTH_BYTE_ARRAY would be faster and smaller, but Spark 3.5 fails to read it. */
    return pages_write_values(pages, &source, err);
}

int chunk_write(struct chunk_writer *writer, const struct column *column, struct selection rows,
                struct error *err)
{
    struct page_writer *pages = &writer->pages;
    pages_begin_chunk(pages, gather_valid(&writer->valid, column->valid, rows), rows.count);
    size_t count = rows.count - pages->chunk.nulls;
    if (!count) {
        struct page_source nothing = {ENCODING_PLAIN, encode_flags, .values = column->valid};
        return pages_write_values(pages, &nothing, err);
    }
    if (type_is_text(column->type))
        return write_texts(writer, &column->texts, gather(writer, column, rows, 4, 4), count, err);
    switch (type_width(column->type)) {
    case 1:
        return write_flags(pages, gather(writer, column, rows, 1, 1), count, err);
    case 4:
        return write_numbers(writer, column->type, gather(writer, column, rows, 4, 8), count, err);
    case 8:
        return write_numbers(writer, column->type, gather(writer, column, rows, 8, 8), count, err);
    default:
        return write_wide_decimals(pages, gather(writer, column, rows, 16, 16), count, err);
    }
}

void chunk_writer_release(struct chunk_writer *writer)
{
    pages_release(&writer->pages);
    dictionary_release(&writer->dictionary);
    buffer_release(&writer->valid);
    buffer_release(&writer->values);
}
