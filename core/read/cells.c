/* Vector code takes rows eight at a time and says how many it did. Portable code does the rest. */
#include "core/read/cells.h"

#include "core/base/memory.h"
#include "core/base/word.h"

#ifdef HAVE_AVX2_CODE
#include <immintrin.h>

#define IF_AVX2(call) (cpu_has_avx2() ? (call) : 0)

/* The eight bytes at each of four places, `scale` bytes apart. Gathers are slower on many CPUs. */
TARGET_AVX2 ALWAYS_INLINE __m256i load_words(const void *base, const uint32_t *places, size_t scale)
{
    __m256i words[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        words[i] = _mm256_broadcastq_epi64(
            _mm_loadl_epi64((const void *)((const char *)base + places[i] * scale)));
    return _mm256_blend_epi32(_mm256_blend_epi32(words[0], words[1], 0x0c),
                              _mm256_blend_epi32(words[2], words[3], 0xc0), 0xf0);
}

TARGET_AVX2 ALWAYS_INLINE __m256i load_starts(const uint32_t *starts)
{
    return _mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)starts));
}

/* Takes four cells at a time as their starts and ends, in the low and high half of each word. */
TARGET_AVX2 ALWAYS_INLINE void store_ranges(__m256i a, __m256i b, struct cell *cells,
                                            uint8_t *present)
{
    a = _mm256_sub_epi32(a, _mm256_slli_epi64(a, 32));
    b = _mm256_sub_epi32(b, _mm256_slli_epi64(b, 32));
    _mm256_storeu_si256((void *)cells, a);
    _mm256_storeu_si256((void *)(cells + 4), b);
    __m256i sizes = (__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd);
    __m128i mixed =
        _mm_packs_epi32(_mm256_castsi256_si128(sizes), _mm256_extracti128_si256(sizes, 1));
    __m128i ordered = _mm_shuffle_epi32(mixed, 0xd8);
    _mm_storel_epi64((void *)present,
                     _mm_min_epu8(_mm_packus_epi16(ordered, ordered), _mm_set1_epi8(1)));
}

TARGET_AVX2 static size_t between_avx2(const uint32_t *ends, const uint32_t *firsts, size_t rows,
                                       struct cell *cells, uint8_t *present)
{
    size_t row = 0;
    for (; row + 8 <= rows; row += 8)
        store_ranges(load_words(ends - 1, firsts + row, sizeof *ends) + 1,
                     load_words(ends - 1, firsts + row + 4, sizeof *ends) + 1, cells + row,
                     present + row);
    return row;
}

TARGET_AVX2 static size_t at_avx2(const uint32_t *starts, struct cell place, size_t rows,
                                  struct cell *cells)
{
    __m256i offset = _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)&place));
    size_t row = 0;
    for (; row + 8 <= rows; row += 8) {
        _mm256_storeu_si256((void *)(cells + row), load_starts(starts + row) + offset);
        _mm256_storeu_si256((void *)(cells + row + 4), load_starts(starts + row + 4) + offset);
    }
    return row;
}

/* Counts the bytes before each word's first mark, and those through its last. */
TARGET_AVX2 ALWAYS_INLINE __m256i trim_four(const char *text, const uint32_t *starts,
                                            __m256i offset, __m256i wanted)
{
    __m256i ones = _mm256_set1_epi8(1), zero = _mm256_setzero_si256();
    __m256i spaces = _mm256_cmpeq_epi8(load_words(text, starts, 1), _mm256_set1_epi8(' '));
    __m256i marks = ~spaces & wanted, through_last = marks;
#pragma GCC unroll 3
    for (int shift = 8; shift < 64; shift *= 2)
        through_last |= _mm256_srli_epi64(through_last, shift);
    through_last &= ones;
    __m256i first = _mm256_sad_epu8(
        ~marks & _mm256_sub_epi64(marks, _mm256_set1_epi64x(1)) & through_last, zero);
    __m256i range = first | _mm256_slli_epi64(_mm256_sad_epu8(through_last, zero), 32);
    return range + offset + _mm256_shuffle_epi32(load_starts(starts), 0xa0);
}

TARGET_AVX2 static size_t trimmed_avx2(const char *text, const uint32_t *starts, struct cell place,
                                       size_t rows, struct cell *cells, uint8_t *present)
{
    __m256i wanted = _mm256_set1_epi64x((int64_t)word_mask(place.size));
    __m256i offset = _mm256_set1_epi32((int32_t)place.start);
    size_t row = 0;
    for (; row + 8 <= rows; row += 8)
        store_ranges(trim_four(text + place.start, starts + row, offset, wanted),
                     trim_four(text + place.start, starts + row + 4, offset, wanted), cells + row,
                     present + row);
    return row;
}

/* Takes all the text. Sets *done to the bytes read, and returns the bytes written. */
TARGET_AVX2 static size_t unescape_avx2(struct bytes text, char quote, char *out, size_t *done)
{
    size_t in = 0, dropped = 0;
    while (in < text.size) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text.data + in));
        _mm256_storeu_si256((void *)(out + in - dropped), bytes);
        uint32_t plain = _tzcnt_u32(
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(quote))));
        size_t found = (plain < 32) & (in + plain < text.size);
        dropped += found;
        in += plain + 2 * found;
    }
    *done = text.size;
    return text.size - dropped;
}
#else
#define IF_AVX2(call) 0
#endif

void cells_between(const uint32_t *ends, const uint32_t *firsts, size_t rows, struct cell *cells,
                   uint8_t *present)
{
    for (size_t row = IF_AVX2(between_avx2(ends, firsts, rows, cells, present)); row < rows;
         row++) {
        const uint32_t *end = ends + firsts[row];
        cells[row] = (struct cell){end[-1] + 1, end[0] - end[-1] - 1};
        present[row] = cells[row].size != 0;
    }
}

void cells_at(const uint32_t *starts, struct cell place, size_t rows, struct cell *cells,
              uint8_t *present)
{
    for (size_t row = IF_AVX2(at_avx2(starts, place, rows, cells)); row < rows; row++)
        cells[row] = (struct cell){starts[row] + place.start, place.size};
    memset(present, 1, rows);
}

/* The `size` bytes at `start`, at most 8, without the spaces around them. */
ALWAYS_INLINE struct cell trim_word(const char *text, uint32_t start, uint32_t size)
{
    uint64_t marks = (word_load(text + start) ^ EACH_BYTE(' ')) & word_mask(size);
    uint32_t first = (uint32_t)__builtin_ctzll(marks | 1ULL << 63) / 8;
    uint32_t last = (63 ^ (uint32_t)__builtin_clzll(marks | 1)) / 8;
    uint32_t any = 0 - (uint32_t)(marks != 0);
    return (struct cell){start + (first & any), (last + 1 - first) & any};
}

void cells_trimmed_at(const char *text, const uint32_t *starts, struct cell place, size_t rows,
                      struct cell *cells, uint8_t *present)
{
    size_t row = 0;
    if (place.size <= 8)
        row = IF_AVX2(trimmed_avx2(text, starts, place, rows, cells, present));
    for (; row < rows; row++) {
        uint32_t start = starts[row] + place.start;
        struct cell cell = trim_word(text, start, MIN(place.size, 8));
        for (uint32_t at = 8; at < place.size; at += 8) {
            struct cell part = trim_word(text, start + at, MIN(place.size - at, 8));
            cell.start = cell.size ? cell.start : part.start;
            cell.size = part.size ? part.start + part.size - cell.start : cell.size;
        }
        cells[row] = cell;
        present[row] = cell.size != 0;
    }
}

void cells_unquote(const char *text, char quote, size_t rows, struct cell *cells)
{
    /* As one word, a cell moves its start and shrinks its size in one addition. */
    const uint64_t inward = 1 - (2ULL << 32);
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        uint64_t cell = word_load((const char *)&cells[row]);
        cell += inward * (text[(uint32_t)cell] == quote);
        memcpy(&cells[row], &cell, sizeof cell);
    }
}

size_t copy_unescaped(struct bytes text, char quote, char *out)
{
    size_t in = 0, size = IF_AVX2(unescape_avx2(text, quote, out, &in));
    for (; in < text.size; in += 1 + (text.data[in] == quote))
        out[size++] = text.data[in];
    return size;
}
