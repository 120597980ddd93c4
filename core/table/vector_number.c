#include "core/table/vector_number.h"

#include "core/table/quick_value.h"

#ifdef HAVE_AVX2_CODE
#include <immintrin.h>

#define VECTOR ALWAYS_INLINE TARGET_AVX2

/* Four 64-bit lanes, a cell each. A lane of a mask is all ones or all zeros. */
typedef int64_t lanes __attribute__((vector_size(32)));

/* The value is size / 10^places. */
struct numbers {
    lanes size, places;
    lanes negative, bad, like_groups; /* masks */
};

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

/* For powers up to 7. */
VECTOR lanes power_of_ten(lanes power)
{
    __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
    return (lanes)_mm256_permutevar8x32_epi32(powers, (__m256i)power) & 0xffffffff;
}

/* Up to 15 characters. */
VECTOR struct numbers scan_integers(const char *text, const struct cell *cells, lanes sizes,
                                    lanes inferred)
{
    lanes head = load_words(text, cells, false);
    struct numbers numbers = {.negative = (head & 0xff) == ('-' ^ '0')};
    lanes count = sizes + numbers.negative;
    head = shift_down(head, -numbers.negative);
    lanes unused = (lanes)_mm256_subs_epu16((__m256i)each(8), (__m256i)count);
    lanes low = load_words(text, cells, true) & shift_up(each(-1), unused);
    lanes high = shift_up(head, 16 - count);
    numbers.size = multiply(value_of(high), each(100000000)) + value_of(low);
    numbers.bad = (sizes > 15) | (1 > count) | (inferred & ((head & 0xff) == 0) & (count > 1)) |
                  has_non_digit((lanes)_mm256_max_epu8((__m256i)low, (__m256i)high));
    return numbers;
}

/* Up to 8 characters. The digits before the point move up a byte, to close its gap. */
VECTOR struct numbers scan_decimals(const char *text, const struct cell *cells, lanes sizes,
                                    lanes inferred, char point)
{
    lanes head = load_words(text, cells, false);
    struct numbers numbers = {.negative = (head & 0xff) == ('-' ^ '0')};
    lanes count = sizes + numbers.negative;
    head = shift_down(head, -numbers.negative);
    lanes digits = shift_up(head, 8 - count);
    lanes points = (lanes)_mm256_cmpeq_epi8((__m256i)digits, _mm256_set1_epi8((char)(point ^ '0')));
    lanes has_point = points != 0;
    lanes before = (lanes)_mm256_add_epi64((__m256i)points, (__m256i)has_point) & ~points;
    lanes after = ~((shift_up(before, each(1)) | 0xff) & has_point);
    digits = (digits & after) | shift_up(digits & before, each(1));
    numbers.size = value_of(digits);
    numbers.places = (lanes)_mm256_sad_epu8((__m256i)(after & has_point & (int64_t)EACH_BYTE(1)),
                                            _mm256_setzero_si256());
    lanes whole = count - numbers.places + has_point;
    lanes starts_with_zero = (head & 0xff) == 0;
    numbers.like_groups = (numbers.places == 3) & (4 > whole) & ~starts_with_zero;
    numbers.bad = (sizes > 8) | (1 > whole) | (has_point & (numbers.places == 0)) |
                  (inferred & starts_with_zero & (whole > 1)) | has_non_digit(digits);
    return numbers;
}

/* For whole numbers below 2^52. */
VECTOR __m256d to_doubles(lanes whole)
{
    __m256d big = _mm256_set1_pd(0x1p52);
    return _mm256_or_pd((__m256d)whole, big) - big;
}

VECTOR lanes convert(struct numbers *numbers, enum type_id id, struct type type)
{
    if (id == TYPE_DOUBLE)
        return (lanes)(to_doubles(numbers->size) / to_doubles(power_of_ten(numbers->places))) |
               (numbers->negative & INT64_MIN);
    lanes size = numbers->size;
    if (id == TYPE_DECIMAL) {
        lanes zeros = type.scale - numbers->places;
        size = multiply(size, power_of_ten(zeros));
        numbers->bad |= ((zeros & ~7) != 0) | (size > (int64_t)powers_of_ten[type.precision] - 1);
    } else if (id == TYPE_INTEGER) {
        numbers->bad |= size > INT32_MAX;
    }
    return (size ^ numbers->negative) - numbers->negative;
}

/* Of text like `pattern`, such as "00:00:00": a byte for each digit, and 0 for each mark. */
VECTOR lanes match_pattern(lanes words, const char *pattern, const char *largest, lanes *bad)
{
    lanes digits = words ^ (int64_t)(word_load(pattern) ^ EACH_BYTE('0'));
    lanes most = each((int64_t)(word_load(largest) ^ word_load(pattern)));
    *bad |= (lanes)_mm256_subs_epu8((__m256i)digits, (__m256i)most) != 0;
    return digits;
}

VECTOR lanes two_digits(lanes digits, int at)
{
    lanes pair = shift_down(digits, each(at)) & 0xffff;
    return (lanes)_mm256_maddubs_epi16((__m256i)pair, _mm256_set1_epi16(0x010a));
}

/* YYYY-MM-DD, but for leap days and the years outside 1901 to 2099: between those, every fourth
 * year is a leap year. */
VECTOR lanes scan_days(const char *text, const struct cell *cells, lanes *bad)
{
    enum { DAYS_FROM_MARCH_1900_TO_1970 = 25508 };
    lanes head = match_pattern(load_words(text, cells, false), "0000-00-", "9999-99-", bad);
    lanes tail = match_pattern(load_words(text + 2, cells, false), "00-00-00", "99-99-99", bad);
    lanes years = multiply(two_digits(head, 0), each(100)) + two_digits(head, 2) - 1900;
    lanes month = two_digits(head, 5), day = two_digits(tail, 6);
    lanes length =
        28 + ((lanes)_mm256_srlv_epi64((__m256i)each(0x3bbeecc), (__m256i)(month + month)) & 3);
    *bad |= (1 > years) | (years > 199) | (1 > month) | (month > 12) | (1 > day) | (day > length);
    /* Counted from March, a year ends with its leap day, and its months are evenly spread. */
    lanes early = 3 > month;
    lanes year_days = (lanes)_mm256_srli_epi64((__m256i)multiply(years + early, each(1461)), 2);
    lanes month_days =
        (lanes)_mm256_srli_epi64((__m256i)(multiply(month - 3 + (early & 12), each(979)) + 15), 5);
    return year_days + month_days + day - 1 - DAYS_FROM_MARCH_1900_TO_1970;
}

/* A date, a space or a T, and HH:MM:SS. */
VECTOR lanes scan_micros(const char *text, const struct cell *cells, lanes *bad)
{
    lanes days = scan_days(text, cells, bad);
    lanes joint = shift_down(load_words(text + 3, cells, false), each(7));
    lanes time = match_pattern(load_words(text + 11, cells, false), "00:00:00", "99:59:59", bad);
    lanes hour = two_digits(time, 0);
    *bad |= ((joint != (' ' ^ '0')) & (joint != ('T' ^ '0'))) | (hour > 23);
    lanes seconds =
        multiply(hour, each(3600)) + multiply(two_digits(time, 3), each(60)) + two_digits(time, 6);
    return days * MICROS_PER_DAY + multiply(seconds, each(MICROS_PER_SECOND));
}

VECTOR struct numbers scan(const char *text, const struct cell *cells, lanes sizes,
                           const struct reading *reading, enum type_id id)
{
    lanes inferred = each(reading->declared ? 0 : -1);
    if (id == TYPE_INTEGER || id == TYPE_BIGINT)
        return scan_integers(text, cells, sizes, inferred);
    if (id == TYPE_DOUBLE || id == TYPE_DECIMAL)
        return scan_decimals(text, cells, sizes, inferred, reading->style.decimal);
    struct numbers moments = {.bad = sizes != (id == TYPE_DATE ? 10 : 19)};
    moments.size = id == TYPE_DATE ? scan_days(text, cells, &moments.bad)
                                   : scan_micros(text, cells, &moments.bad);
    return moments;
}

VECTOR void store(void *values, size_t row, lanes four, enum type_id id)
{
    if (id != TYPE_INTEGER && id != TYPE_DATE) {
        memcpy((int64_t *)values + row, &four, sizeof four);
        return;
    }
    __m256i halves =
        _mm256_permutevar8x32_epi32((__m256i)four, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    memcpy((int32_t *)values + row, &halves, 4 * sizeof(int32_t));
}

VECTOR unsigned bits_of(lanes mask)
{
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
}

VECTOR void parse_fours(struct vector_parse *parse, enum type_id id)
{
    const struct vector_parse in = *parse;
    const struct reading reading = *parse->reading;
    lanes plain = {0};
    lanes fraction = {0};
    lanes like_groups = {0};
    size_t left_count = 0;
    size_t row = 0;
    for (; row + 4 <= in.in.count; row += 4) {
        const struct cell *cells = in.in.cells + row;
        lanes sizes = shift_down((lanes)_mm256_loadu_si256((const void *)cells), each(4));
        int32_t valid_bytes;
        memcpy(&valid_bytes, in.valid + row, sizeof valid_bytes);
        lanes valid = (lanes)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(valid_bytes)) > 0;
        valid &= sizes > 0;
        valid_bytes = (int32_t)(bits_of(valid) * 0x204081 & 0x01010101);
        memcpy(in.valid + row, &valid_bytes, sizeof valid_bytes);
        struct numbers numbers = scan(in.in.text, cells, sizes, &reading, id);
        lanes four = convert(&numbers, id, reading.type);
        lanes read = valid & ~numbers.bad;
        store(in.values, row, four & read, id);
        plain |= read & (numbers.places == 0);
        fraction |= read & (numbers.places > 0) & ~numbers.like_groups;
        like_groups |= read & numbers.like_groups;
        unsigned left = bits_of(valid & numbers.bad);
        for (unsigned i = 0; left && i < 4; i++) {
            in.left[left_count] = (uint32_t)row + i;
            left_count += left >> i & 1;
        }
    }
    parse->done = row;
    parse->left_count = left_count;
    unsigned plain_form = id == TYPE_TIMESTAMP ? FORM_TIME : FORM_PLAIN;
    parse->forms = (bits_of(plain) ? plain_form : 0) | (bits_of(fraction) ? FORM_FRACTION : 0) |
                   (bits_of(like_groups) ? FORM_FRACTION_OR_GROUPS : 0);
}

static TARGET_AVX2 void parse_by_type(struct vector_parse *parse)
{
    struct type type = parse->reading->type;
    if (type.id == TYPE_BIGINT)
        parse_fours(parse, TYPE_BIGINT);
    else if (type.id == TYPE_INTEGER)
        parse_fours(parse, TYPE_INTEGER);
    else if (type.id == TYPE_DOUBLE)
        parse_fours(parse, TYPE_DOUBLE);
    else if (type.id == TYPE_DECIMAL && type.precision <= DECIMAL_DIGITS_IN_64_BITS)
        parse_fours(parse, TYPE_DECIMAL);
    else if (type.id == TYPE_DATE)
        parse_fours(parse, TYPE_DATE);
    else if (type.id == TYPE_TIMESTAMP)
        parse_fours(parse, TYPE_TIMESTAMP);
}
#endif

void vector_parse_numbers(struct vector_parse *parse)
{
#ifdef HAVE_AVX2_CODE
    if (cpu_has_avx2() && !parse->reading->implied_decimals)
        parse_by_type(parse);
#else
    (void)parse;
#endif
}
