#include "core/read/scan.h"

#include "core/read/scan_kernels.h"

/* The lists are given room for a slice at a time, so that the inner loop checks none. */
enum { SLICE_BYTES = 8 << 10, SPARSE_FIELD_BYTES = 16 };

/* What a slice may hold. The inner loop is compiled for each common mix, without the rest. */
struct features {
    bool delimiters, quotes, returns;
};

/* What one chunk tells the next. All but `inside` and `lines` are the last byte's bit, as bit 0. */
struct carry {
    uint64_t inside; /* all ones in a quoted field */
    uint64_t boundary, closer, carriage, blank;
    uint64_t untidy; /* the field that is still open is untidy */
    uint32_t lines;
};

ALWAYS_INLINE uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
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
        uint32_t suspect = base + (uint32_t)__builtin_ctzll(suspects), at = suspect;
        while (at < scan->size && is_trimmed(scan, scan->text[at]))
            at++;
        if (at < scan->size && !is_boundary(scan, scan->text[at]))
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
        if (follows_only_blanks(scan, base + (uint32_t)__builtin_ctzll(first))) {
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

/* What the inner loop uses of the scan, copied so that it can stay in registers. */
struct cursor {
    const char *text;
    struct syntax syntax;
    const struct bit_lists *dense;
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

/* Lists the fields that hold an `untidy` byte, or that end at one of `untidy_ends`. */
ALWAYS_INLINE void list_untidy(struct cursor *out, uint64_t ends, uint64_t untidy,
                               uint64_t untidy_ends, struct carry *carry)
{
    /* Adding carries each untidy bit along its field, up to the field's end. */
    uint64_t partial, carried;
    uint64_t runs_on = __builtin_add_overflow(~ends, untidy, &partial);
    carry->untidy = runs_on | __builtin_add_overflow(partial, carry->untidy, &carried);
    untidy_ends |= ends & carried;

    uint32_t *field = out->untidy;
    out->untidy += count_bits(untidy_ends);
    do {
        *field++ = out->fields + count_bits(ends & through_lowest(untidy_ends)) - 1;
        untidy_ends &= untidy_ends - 1;
    } while (untidy_ends);
}

ALWAYS_INLINE void scan_chunk(struct scan *scan, struct kernel kernel, struct features has,
                              uint32_t base, uint64_t real, struct carry *carry, struct cursor *out)
{
    struct classes is = kernel.classify(out->text + base, out->syntax);
    uint64_t feeds = is.feeds & real, returns = has.returns ? is.returns & real : 0;
    uint64_t boundaries = feeds | returns | (has.delimiters ? is.delimiters & real : 0);
    uint64_t inside = 0, untidy = 0;
    if (has.quotes)
        inside = follow_quotes(scan, kernel, base, is.quotes & real, boundaries, carry, &untidy);
    uint64_t second_halves = has.returns ? feeds & (returns << 1 | carry->carriage) : 0;
    uint64_t lines = (feeds | returns) & ~second_halves;
    uint64_t ends = boundaries & ~second_halves & ~inside;

    if (has.delimiters) {
        uint64_t blanks = is.low & real & ~boundaries & ~inside;
        uint64_t untidy_ends = ends & (blanks << 1 | carry->blank);
        untidy |= blanks & (boundaries << 1 | carry->boundary);
        if (has.quotes || __builtin_expect((untidy | untidy_ends | carry->untidy) != 0, 0))
            list_untidy(out, ends, untidy, untidy_ends, carry);
        carry->boundary = boundaries >> 63;
        carry->blank = blanks >> 63;
    }
    kernel.list_bits(out->ends + out->fields, base, ends, out->dense);
    list_records(out, carry->lines, ends, lines, lines & ~inside);
    out->fields += count_bits(ends);
    carry->lines += count_bits(lines);
    carry->carriage = returns >> 63;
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
    return (struct cursor){.text = scan->text,
                           .syntax = scan->syntax,
                           .dense = scan->dense ? &scan->bit_lists : NULL,
                           .ends = scan->ends.items,
                           .untidy = scan->untidy.items + scan->untidy.count,
                           .marks = scan->marks + scan->record_count + 1,
                           .fields = (uint32_t)scan->ends.count};
}

/* A slice is whole chunks, or else the part of one that `real` marks. */
ALWAYS_INLINE void scan_slice(struct scan *scan, struct kernel kernel, struct features has,
                              uint32_t start, uint32_t end, uint64_t real, struct carry *carry)
{
    struct cursor out = reserve_slice(scan);
    for (uint32_t base = start; base < end; base += CHUNK_BYTES)
        scan_chunk(scan, kernel, has, base, real, carry, &out);
    if (real == UINT64_MAX)
        scan->dense = (out.fields - scan->ends.count) * SPARSE_FIELD_BYTES > end - start;
    scan->ends.count = out.fields;
    scan->untidy.count = (size_t)(out.untidy - scan->untidy.items);
    scan->record_count = (size_t)(out.marks - scan->marks) - 1;
}

ALWAYS_INLINE void scan_slices(struct scan *scan, struct kernel kernel, uint32_t size, bool quoted)
{
    struct carry carry = {.inside = 0 - (uint64_t)quoted, .boundary = 1};
    bool delimited = scan->syntax.delimiter != '\n';
    for (uint32_t start = 0, end; start < size; start = end) {
        uint32_t left = size - start;
        end = start + (left < CHUNK_BYTES ? left : MIN(SLICE_BYTES, left - left % CHUNK_BYTES));
        struct contents found = kernel.survey(scan->text + start, end - start, scan->syntax.quote);
        bool quotes = (found.quotes && scan->syntax.quote) || carry.inside || carry.closer;
        bool returns = found.returns || carry.carriage;
        scan->has_quotes |= quotes;
        scan->ascii &= found.ascii;
#define SCAN_SLICE(real, ...) \
    scan_slice(scan, kernel, (struct features){__VA_ARGS__}, start, end, real, &carry)
        if (left < CHUNK_BYTES)
            SCAN_SLICE((1ULL << left) - 1, true, quotes, true);
        else if (!delimited)
            SCAN_SLICE(UINT64_MAX, false, false, true);
        else if (quotes && returns)
            SCAN_SLICE(UINT64_MAX, true, true, true);
        else if (quotes)
            SCAN_SLICE(UINT64_MAX, true, true, false);
        else if (returns)
            SCAN_SLICE(UINT64_MAX, true, false, true);
        else
            SCAN_SLICE(UINT64_MAX, true, false, false);
    }
}

static void scan_portable(struct scan *scan, uint32_t size, bool quoted)
{
    scan_slices(scan, PORTABLE_KERNEL, size, quoted);
}

#ifdef HAVE_AVX2_CODE
TARGET_AVX2 static void scan_avx2(struct scan *scan, uint32_t size, bool quoted)
{
    scan_slices(scan, AVX2_KERNEL, size, quoted);
}
#else
#define scan_avx2 scan_portable
#endif

void scan_init(struct scan *scan, bool use_avx2)
{
    *scan = (struct scan){.use_avx2 = use_avx2};
    for (uint32_t byte = 0; byte < COUNT_OF(scan->bit_lists.places); byte++)
        for (uint32_t bits = byte, i = 0; bits; bits &= bits - 1)
            scan->bit_lists.places[byte][i++] = (uint8_t)__builtin_ctz(bits);
}

void scan_view(struct scan *scan, struct syntax syntax, struct view view, bool quoted)
{
    scan->syntax = syntax;
    scan->text = view.data;
    scan->size = view.size;
    scan->ends.count = scan->untidy.count = scan->strays.count = 0;
    scan->record_count = scan->bare_quotes = 0;
    scan->has_quotes = false;
    scan->ascii = true;
    (scan->use_avx2 ? scan_avx2 : scan_portable)(scan, (uint32_t)view.size, quoted);
}

void scan_release(struct scan *scan)
{
    free(scan->ends.items);
    free(scan->untidy.items);
    free(scan->strays.items);
    free(scan->marks);
}
