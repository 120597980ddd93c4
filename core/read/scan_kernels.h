/* The steps of a scan that each kind of processor does in its own way. Only for scan.c, which
 * inlines them. */
#pragma once

#include "core/base/utf8.h"
#include "core/base/word.h"
#include "core/read/scan.h"

enum { CHUNK_BYTES = 64 };

/* What a stretch of text holds. */
struct contents {
    bool quotes, returns, ascii;
};

/* A bit for each byte of a chunk, the first byte lowest. */
struct classes {
    uint64_t delimiters, quotes, feeds, returns;
    uint64_t low; /* spaces and control characters: all that might need trimming */
};

struct kernel {
    struct contents (*survey)(const char *text, size_t size, char quote);
    struct classes (*classify)(const char *chunk, struct syntax syntax);
    uint64_t (*prefix_xor)(uint64_t bits);
    /* May write CHUNK_BYTES items. `dense` is NULL where few bits are likely to be set. */
    void (*list_bits)(uint32_t *out, uint32_t base, uint64_t bits, const struct bit_lists *dense);
};

ALWAYS_INLINE struct contents survey_portable(const char *text, size_t size, char quote)
{
    return (struct contents){memchr(text, quote, size) != NULL, memchr(text, '\r', size) != NULL,
                             ascii_size((struct bytes){text, size}) == size};
}

/* A bit for each of a word's bytes that is below `bound`, which is at most 128. */
ALWAYS_INLINE uint64_t bytes_below(uint64_t word, uint8_t bound)
{
    uint64_t tops = ~(((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x80 - bound)) | word);
    return (tops & EACH_BYTE(0x80)) * 0x0002040810204081 >> 56;
}

ALWAYS_INLINE struct classes classify_portable(const char *chunk, struct syntax syntax)
{
    struct classes is = {0};
    for (int at = 0; at < CHUNK_BYTES; at += 8) {
        uint64_t word = word_load(chunk + at);
        is.delimiters |= bytes_below(word ^ EACH_BYTE(syntax.delimiter), 1) << at;
        is.quotes |= bytes_below(word ^ EACH_BYTE(syntax.quote), 1) << at;
        is.feeds |= bytes_below(word ^ EACH_BYTE('\n'), 1) << at;
        is.returns |= bytes_below(word ^ EACH_BYTE('\r'), 1) << at;
        is.low |= bytes_below(word, ' ' + 1) << at;
    }
    return is;
}

ALWAYS_INLINE uint64_t prefix_xor_portable(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

ALWAYS_INLINE void list_bits_portable(uint32_t *out, uint32_t base, uint64_t bits,
                                      const struct bit_lists *dense)
{
    (void)dense;
    for (; bits; bits &= bits - 1)
        *out++ = base + (uint32_t)__builtin_ctzll(bits);
}

#define PORTABLE_KERNEL \
    ((struct kernel){survey_portable, classify_portable, prefix_xor_portable, list_bits_portable})

#ifdef HAVE_AVX2_CODE
#include <immintrin.h>

TARGET_AVX2 ALWAYS_INLINE uint64_t bytes_equal_to(__m256i first, __m256i second, char value)
{
    __m256i wanted = _mm256_set1_epi8(value);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(first, wanted)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(second, wanted)) << 32;
}

TARGET_AVX2 ALWAYS_INLINE struct classes classify_avx2(const char *chunk, struct syntax syntax)
{
    __m256i a = _mm256_loadu_si256((const void *)chunk);
    __m256i b = _mm256_loadu_si256((const void *)(chunk + 32));
    __m256i space = _mm256_set1_epi8(' ');
    return (struct classes){
        bytes_equal_to(a, b, syntax.delimiter), bytes_equal_to(a, b, syntax.quote),
        bytes_equal_to(a, b, '\n'), bytes_equal_to(a, b, '\r'),
        bytes_equal_to(_mm256_max_epu8(a, space), _mm256_max_epu8(b, space), ' ')};
}

TARGET_AVX2 ALWAYS_INLINE uint64_t prefix_xor_avx2(uint64_t bits)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

/* Sparse bits go in groups of four, so that the number of turns is easy to predict. */
TARGET_AVX2 ALWAYS_INLINE void list_bits_avx2(uint32_t *out, uint32_t base, uint64_t bits,
                                              const struct bit_lists *dense)
{
    if (dense) {
        __m256i bases = _mm256_set1_epi32((int32_t)base);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, bits >>= 8) {
            __m256i places =
                _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)dense->places[bits & 0xff]));
            _mm256_storeu_si256((void *)out, _mm256_add_epi32(places, bases));
            out += (size_t)_mm_popcnt_u64(bits & 0xff);
            bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        }
        return;
    }
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, bits = _blsr_u64(bits))
            *out++ = base + (uint32_t)_tzcnt_u64(bits);
    } while (bits);
}

TARGET_AVX2 ALWAYS_INLINE struct contents survey_avx2(const char *text, size_t size, char quote)
{
    __m256i quotes = _mm256_setzero_si256(), returns = quotes, all = quotes;
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + 32 <= size; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + at));
        quotes |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(quote));
        returns |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r'));
        all |= bytes;
    }
    struct contents rest = survey_portable(text + at, size - at, quote);
    return (struct contents){rest.quotes || _mm256_movemask_epi8(quotes),
                             rest.returns || _mm256_movemask_epi8(returns),
                             rest.ascii && !_mm256_movemask_epi8(all)};
}

#define AVX2_KERNEL ((struct kernel){survey_avx2, classify_avx2, prefix_xor_avx2, list_bits_avx2})
#endif
