#include "core/read/scan.h"

#include "core/table/word.h"

#ifdef HAVE_AVX2_CODE
#include <immintrin.h>
#endif

/* The lists are given room for a slice at a time, so that the inner loop checks none. */
enum { CHUNK_BYTES = 64, SLICE_BYTES = 16 << 10 };

/* A bit for each byte of a chunk, the first byte lowest. */
struct classes {
    uint64_t delimiters, quotes, feeds, returns;
    uint64_t low; /* spaces and control characters: all that might need trimming */
};

/* What one chunk tells the next. All but `inside` and `lines` are the last byte's bit, as bit 0. */
struct carry {
    uint64_t inside; /* all ones in a quoted field */
    uint64_t boundary, closer, carriage, blank;
    uint64_t untidy; /* the field that is still open is untidy */
    uint32_t lines;
};

/* The steps that each kind of processor does in its own way. */
struct kernel {
    struct classes (*classify)(const char *chunk, struct syntax syntax);
    uint64_t (*prefix_xor)(uint64_t bits);
    void (*list_bits)(uint32_t *out, uint32_t base, uint64_t bits); /* may write 64 items */
};

ALWAYS_INLINE uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

/* The top bit is there to make it defined for no bits. */
ALWAYS_INLINE uint32_t lowest_bit(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
}

/* The lowest bit and all below it. */
ALWAYS_INLINE uint64_t through_lowest(uint64_t bits)
{
    return bits ^ (bits - 1);
}

static bool is_boundary(const struct scan *scan, char byte)
{
    return byte == scan->syntax.delimiter || is_line_end(byte);
}

static bool is_trimmed(const struct scan *scan, char byte)
{
    return scan->syntax.trim && is_blank(byte) && byte != scan->syntax.delimiter;
}

static bool follows_only_blanks(const struct scan *scan, size_t at)
{
    while (at > 0 && is_trimmed(scan, scan->text[at - 1]))
        at--;
    return at == 0 || is_boundary(scan, scan->text[at - 1]);
}

static void note_strays(struct scan *scan, uint32_t base, uint64_t suspects)
{
    for (; suspects; suspects &= suspects - 1) {
        uint32_t suspect = base + lowest_bit(suspects), at = suspect;
        while (is_trimmed(scan, scan->text[at]))
            at++;
        if (!is_boundary(scan, scan->text[at]))
            scan->strays.items[scan->strays.count++] = suspect;
    }
}

/* Returns the bytes inside quotes, and sets in *untidy those that follow a closing quote. */
ALWAYS_INLINE uint64_t follow_quotes(struct scan *scan, struct kernel kernel, uint32_t base,
                                     uint64_t quotes, uint64_t boundaries, struct carry *carry,
                                     uint64_t *untidy)
{
    uint64_t may_open = boundaries << 1 | carry->boundary, inside, after_closer;
    for (;;) {
        inside = kernel.prefix_xor(quotes) ^ carry->inside;
        after_closer = (quotes & ~inside) << 1 | carry->closer;
        uint64_t misplaced = quotes & inside & ~(may_open | after_closer);
        if (__builtin_expect(!misplaced, 1))
            break;
        uint64_t first = misplaced & -misplaced;
        if (follows_only_blanks(scan, base + lowest_bit(first))) {
            may_open |= first;
        } else {
            quotes ^= first;
            scan->bare_quotes++;
        }
    }
    *untidy = after_closer & ~boundaries;
    if (__builtin_expect((*untidy & ~quotes) != 0, 0))
        note_strays(scan, base, *untidy & ~quotes);
    carry->inside = 0 - (inside >> 63);
    carry->closer = (quotes & ~inside) >> 63;
    return inside;
}

/* Where the next items of each list go. Kept apart from the scan so that it stays in registers. */
struct cursor {
    uint32_t *ends, *untidy;
    struct record_mark *marks;
    uint32_t fields;
};

/* Most chunks end no more than one record, and that one is written without a branch. */
ALWAYS_INLINE void list_records(struct cursor *out, uint32_t lines_before, uint64_t ends,
                                uint64_t lines, uint64_t records)
{
    struct record_mark *mark = out->marks;
    out->marks += count_bits(records);
    do {
        uint64_t upto = through_lowest(records);
        *mark++ = (struct record_mark){out->fields + count_bits(ends & upto),
                                       lines_before + count_bits(lines & upto)};
        records &= records - 1;
    } while (records);
}

ALWAYS_INLINE void list_untidy(struct cursor *out, uint64_t ends, uint64_t untidy_ends)
{
    uint32_t *field = out->untidy;
    out->untidy += count_bits(untidy_ends);
    do {
        *field++ = out->fields + count_bits(ends & through_lowest(untidy_ends)) - 1;
        untidy_ends &= untidy_ends - 1;
    } while (untidy_ends);
}

ALWAYS_INLINE void scan_chunk(struct scan *scan, struct kernel kernel, uint32_t base,
                              struct classes is, bool quoting, struct carry *carry,
                              struct cursor *out)
{
    uint64_t boundaries = is.delimiters | is.feeds | is.returns;
    uint64_t inside = 0, untidy = 0;
    if (quoting)
        inside = follow_quotes(scan, kernel, base, is.quotes, boundaries, carry, &untidy);
    uint64_t second_halves = is.feeds & (is.returns << 1 | carry->carriage);
    uint64_t lines = (is.feeds | is.returns) & ~second_halves;
    uint64_t ends = boundaries & ~second_halves & ~inside;

    uint64_t blanks = is.low & ~boundaries & ~inside;
    untidy |= blanks & (boundaries << 1 | carry->boundary);
    /* Adding carries each untidy bit along its field, up to the field's end. */
    uint64_t carried;
    carry->untidy = __builtin_add_overflow(~ends, untidy, &carried) |
                    __builtin_add_overflow(carried, carry->untidy, &carried);
    uint64_t untidy_ends = ends & (carried | blanks << 1 | carry->blank);

    kernel.list_bits(out->ends + out->fields, base, ends);
    list_records(out, carry->lines, ends, lines, lines & ~inside);
    if (quoting || untidy_ends)
        list_untidy(out, ends, untidy_ends);
    out->fields += count_bits(ends);
    carry->lines += count_bits(lines);
    carry->boundary = boundaries >> 63;
    carry->carriage = is.returns >> 63;
    carry->blank = blanks >> 63;
}

static void positions_reserve(struct positions *list, size_t extra)
{
    list->items = memory_grow(list->items, &list->capacity, list->count + extra, sizeof(uint32_t));
}

static struct cursor reserve_slice(struct scan *scan)
{
    size_t most = SLICE_BYTES + CHUNK_BYTES;
    positions_reserve(&scan->ends, most);
    positions_reserve(&scan->untidy, most);
    positions_reserve(&scan->strays, most);
    scan->marks = memory_grow(scan->marks, &scan->mark_capacity, scan->record_count + most,
                              sizeof *scan->marks);
    scan->marks[0] = (struct record_mark){0};
    return (struct cursor){scan->ends.items, scan->untidy.items + scan->untidy.count,
                           scan->marks + scan->record_count + 1, (uint32_t)scan->ends.count};
}

ALWAYS_INLINE void scan_slice(struct scan *scan, struct kernel kernel, uint32_t base, uint32_t end,
                              bool quoting, struct carry *carry)
{
    const char *text = scan->text;
    struct syntax syntax = scan->syntax;
    struct cursor out = reserve_slice(scan);
    for (; base < end; base += CHUNK_BYTES) {
        struct classes is = kernel.classify(text + base, syntax);
        if (__builtin_expect(end - base < CHUNK_BYTES, 0)) {
            uint64_t real = (1ULL << (end - base)) - 1;
            is = (struct classes){is.delimiters & real, is.quotes & real, is.feeds & real,
                                  is.returns & real, is.low & real};
        }
        scan_chunk(scan, kernel, base, is, quoting, carry, &out);
    }
    scan->ends.count = out.fields;
    scan->untidy.count = (size_t)(out.untidy - scan->untidy.items);
    scan->record_count = (size_t)(out.marks - scan->marks) - 1;
}

ALWAYS_INLINE void scan_slices(struct scan *scan, struct kernel kernel, uint32_t size, bool quoted)
{
    struct carry carry = {.inside = 0 - (uint64_t)quoted, .boundary = 1};
    for (uint32_t base = 0; base < size; base += SLICE_BYTES) {
        uint32_t end = MIN(base + SLICE_BYTES, size);
        char quote = scan->syntax.quote;
        if (carry.inside || carry.closer ||
            (quote && memchr(scan->text + base, quote, end - base))) {
            scan->has_quotes = true;
            scan_slice(scan, kernel, base, end, true, &carry);
        } else {
            scan_slice(scan, kernel, base, end, false, &carry);
        }
    }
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

ALWAYS_INLINE void list_bits_portable(uint32_t *out, uint32_t base, uint64_t bits)
{
    for (; bits; bits &= bits - 1)
        *out++ = base + lowest_bit(bits);
}

static void scan_portable(struct scan *scan, uint32_t size, bool quoted)
{
    struct kernel kernel = {classify_portable, prefix_xor_portable, list_bits_portable};
    scan_slices(scan, kernel, size, quoted);
}

#ifdef HAVE_AVX2_CODE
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

/* Writes in whole groups, so that the number of turns is easy to predict. */
TARGET_AVX2 ALWAYS_INLINE void list_bits_avx2(uint32_t *out, uint32_t base, uint64_t bits)
{
    do {
#pragma GCC unroll 12
        for (int i = 0; i < 12; i++) {
            *(volatile uint32_t *)out++ = base + (uint32_t)_tzcnt_u64(bits);
            bits = _blsr_u64(bits);
        }
    } while (bits);
}

TARGET_AVX2 static void scan_avx2(struct scan *scan, uint32_t size, bool quoted)
{
    struct kernel kernel = {classify_avx2, prefix_xor_avx2, list_bits_avx2};
    scan_slices(scan, kernel, size, quoted);
}
#else
#define scan_avx2 scan_portable
#endif

void scan_view(struct scan *scan, struct syntax syntax, struct view view, bool quoted)
{
    scan->syntax = syntax;
    scan->text = view.data;
    scan->ends.count = scan->untidy.count = scan->strays.count = 0;
    scan->record_count = scan->bare_quotes = 0;
    scan->has_quotes = false;
    (scan->use_avx2 ? scan_avx2 : scan_portable)(scan, (uint32_t)view.size, quoted);
}

void scan_release(struct scan *scan)
{
    free(scan->ends.items);
    free(scan->untidy.items);
    free(scan->strays.items);
    free(scan->marks);
}
