#include "core/base/utf8.h"

#include "core/base/word.h"

size_t ascii_size(struct bytes text)
{
    size_t at = 0;
    while (at + 8 <= text.size && !(word_load(text.data + at) & EACH_BYTE(0x80)))
        at += 8;
    while (at < text.size && !(text.data[at] & 0x80))
        at++;
    return at;
}

/* The size of the character that starts with a byte above ASCII, or 0 if it is not valid. */
static size_t character_size(const uint8_t *at, size_t left)
{
    size_t size = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc2 || at[0] > 0xf4 || left < size)
        return 0;
    uint8_t low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    uint8_t high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++, low = 0x80, high = 0xbf)
        if (at[i] < low || at[i] > high)
            return 0;
    return size;
}

#ifdef HAVE_AVX2_CODE
#include <immintrin.h>

/* Keiser and Lemire's method. Three of the four nibbles in a pair of neighbouring bytes each look
 * up the faults that they could be part of, and the pair has the faults that all three name. */
enum {
    CUT = 1,          /* a lead byte, then no continuation */
    LOOSE = 2,        /* ASCII, then a continuation */
    OVERLONG_2 = 4,   /* C0 or C1 */
    OVERLONG_3 = 8,   /* E0, then 80 to 9F */
    SURROGATE = 16,   /* ED, then A0 to BF */
    F_THEN_8 = 32,    /* F0 (overlong) or F5 and up, then 80 to 8F */
    F_THEN_MORE = 64, /* F4 and up, then 90 to BF */
    CHAINED = 128,    /* two continuations: right only as a third or fourth byte */
    ANY_LOW = CUT | LOOSE | CHAINED,
    PAST_F4 = ANY_LOW | F_THEN_8 | F_THEN_MORE,
    FOLLOWS = LOOSE | OVERLONG_2 | CHAINED,
};

static const uint8_t by_first_high[16] = {LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          LOOSE,
                                          CHAINED,
                                          CHAINED,
                                          CHAINED,
                                          CHAINED,
                                          CUT | OVERLONG_2,
                                          CUT,
                                          CUT | OVERLONG_3 | SURROGATE,
                                          CUT | F_THEN_8 | F_THEN_MORE};
static const uint8_t by_first_low[16] = {ANY_LOW | OVERLONG_2 | OVERLONG_3 | F_THEN_8,
                                         ANY_LOW | OVERLONG_2,
                                         ANY_LOW,
                                         ANY_LOW,
                                         ANY_LOW | F_THEN_MORE,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4,
                                         PAST_F4 | SURROGATE,
                                         PAST_F4,
                                         PAST_F4};
static const uint8_t by_second_high[16] = {CUT,
                                           CUT,
                                           CUT,
                                           CUT,
                                           CUT,
                                           CUT,
                                           CUT,
                                           CUT,
                                           FOLLOWS | OVERLONG_3 | F_THEN_8,
                                           FOLLOWS | OVERLONG_3 | F_THEN_MORE,
                                           FOLLOWS | SURROGATE | F_THEN_MORE,
                                           FOLLOWS | SURROGATE | F_THEN_MORE,
                                           CUT,
                                           CUT,
                                           CUT,
                                           CUT};

TARGET_AVX2 ALWAYS_INLINE __m256i look_up(const uint8_t *table, __m256i nibbles)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               nibbles & _mm256_set1_epi8(0x0f));
}

TARGET_AVX2 ALWAYS_INLINE __m256i find_faults(__m256i before, __m256i bytes)
{
    __m256i bridge = _mm256_permute2x128_si256(before, bytes, 0x21);
    __m256i back1 = _mm256_alignr_epi8(bytes, bridge, 15);
    __m256i third = _mm256_subs_epu8(_mm256_alignr_epi8(bytes, bridge, 14), _mm256_set1_epi8(0x60));
    __m256i fourth =
        _mm256_subs_epu8(_mm256_alignr_epi8(bytes, bridge, 13), _mm256_set1_epi8(0x70));
    __m256i pair = look_up(by_first_high, _mm256_srli_epi16(back1, 4)) &
                   look_up(by_first_low, back1) &
                   look_up(by_second_high, _mm256_srli_epi16(bytes, 4));
    return pair ^ ((third | fourth) & _mm256_set1_epi8((char)CHAINED));
}

/* Returns the start of a character, at or a little before the first fault or the end. */
TARGET_AVX2 static size_t skip_valid(struct bytes text)
{
    __m256i before = _mm256_setzero_si256();
    size_t at = 0;
    for (; at + 128 <= text.size; at += 128) {
        const __m256i *from = (const void *)(text.data + at);
        __m256i a = _mm256_loadu_si256(from), b = _mm256_loadu_si256(from + 1);
        __m256i c = _mm256_loadu_si256(from + 2), d = _mm256_loadu_si256(from + 3);
        if (_mm256_movemask_epi8(before | a | b | c | d)) {
            __m256i faults =
                find_faults(before, a) | find_faults(a, b) | find_faults(b, c) | find_faults(c, d);
            if (!_mm256_testz_si256(faults, faults))
                break;
        }
        before = d;
    }
    while (at > 0 && utf8_is_continuation(text.data[--at]))
        continue;
    return at;
}
#endif

size_t utf8_valid_size(struct bytes text)
{
    size_t at = 0;
#ifdef HAVE_AVX2_CODE
    if (cpu_has_avx2())
        at = skip_valid(text);
#endif
    for (size_t size = 1; size > 0 && at < text.size; at += size) {
        struct bytes rest = {text.data + at, text.size - at};
        size = rest.data[0] & 0x80 ? character_size((const uint8_t *)rest.data, rest.size)
                                   : ascii_size(rest);
    }
    return at;
}
