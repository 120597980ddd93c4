/* Words of text, four at a time with AVX2. Only for vector_number.c, which inlines them. */
#pragma once

#include <immintrin.h>

#include "core/base/word.h"
#include "core/table/texts.h"

#define VECTOR ALWAYS_INLINE TARGET_AVX2

/* Four 64-bit lanes, a cell each. A lane of a mask is all ones or all zeros. */
typedef int64_t lanes __attribute__((vector_size(32)));

/* These shift by whole bytes, and give 0 from 8 bytes on. */
VECTOR lanes shift_up(lanes words, lanes bytes)
{
    return (lanes)_mm256_sllv_epi64((__m256i)words, _mm256_slli_epi64((__m256i)bytes, 3));
}

VECTOR lanes shift_down(lanes words, lanes bytes)
{
    return (lanes)_mm256_srlv_epi64((__m256i)words, _mm256_slli_epi64((__m256i)bytes, 3));
}

/* Of the low 32 bits of each. */
VECTOR lanes multiply(lanes a, lanes b)
{
    return (lanes)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

VECTOR lanes each(int64_t value)
{
    return (lanes){value, value, value, value};
}

/* A cell's first eight bytes, or its last. */
VECTOR int64_t load_word(const char *text, struct cell cell, bool last)
{
    return (int64_t)word_load(last ? text + cell.start + cell.size - 8 : text + cell.start);
}

/* With '0' taken from each byte. */
VECTOR lanes load_words(const char *text, const struct cell *cells, bool last)
{
    lanes words = {load_word(text, cells[0], last), load_word(text, cells[1], last),
                   load_word(text, cells[2], last), load_word(text, cells[3], last)};
    return words ^ (int64_t)EACH_BYTE('0');
}

VECTOR lanes has_non_digit(lanes digits)
{
    return (lanes)_mm256_subs_epu8((__m256i)digits, _mm256_set1_epi8(9)) != 0;
}

VECTOR lanes value_of(lanes digits)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(0x010a));
    lanes fours = (lanes)_mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00010064));
    return multiply(fours, each(10000)) + shift_down(fours, each(4));
}

/* The digits of a cell's last `count` bytes that lie `skipped` to `skipped` + 8 before its end. */
VECTOR lanes load_last_digits(const char *text, const struct cell *cells, lanes count, int skipped)
{
    lanes unused = (lanes)_mm256_subs_epu16((__m256i)each(8 + skipped), (__m256i)count);
    return load_words(text - skipped, cells, true) & shift_up(each(-1), unused);
}

VECTOR lanes greater_bytes(lanes a, lanes b)
{
    return (lanes)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

/* A mask of the bytes that hold `mark`, in words that have '0' taken from each. */
VECTOR lanes find_marks(lanes words, char mark)
{
    return (lanes)_mm256_cmpeq_epi8((__m256i)words, _mm256_set1_epi8((char)(mark ^ '0')));
}

VECTOR lanes count_bytes(lanes mask)
{
    return (lanes)_mm256_sad_epu8((__m256i)(mask & (int64_t)EACH_BYTE(1)), _mm256_setzero_si256());
}

VECTOR unsigned bits_of(lanes mask)
{
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
}
