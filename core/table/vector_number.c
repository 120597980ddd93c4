#include "core/table/vector_number.h"

#include "core/table/quick_value.h"

#ifdef HAVE_AVX2_CODE
#include "core/table/lanes.h"
#include "core/table/vector_moment.h"

/* The value is size / 10^places. */
struct numbers {
    lanes size, places;
    lanes negative, bad, like_groups; /* masks */
};

/* What follows the sign, if there is one. */
struct magnitudes {
    lanes head, count;
};

VECTOR struct magnitudes take_signs(const char *text, const struct cell *cells, lanes sizes,
                                    struct numbers *numbers)
{
    lanes head = load_words(text, cells, false);
    *numbers = (struct numbers){.negative = (head & 0xff) == ('-' ^ '0')};
    return (struct magnitudes){shift_down(head, -numbers->negative), sizes + numbers->negative};
}

/* Judges the `whole` digits before the point, once the places are known. */
VECTOR void judge_whole(struct numbers *numbers, lanes head, lanes whole, lanes inferred)
{
    lanes starts_with_zero = (head & 0xff) == 0;
    numbers->like_groups = (numbers->places == 3) & (4 > whole) & ~starts_with_zero;
    numbers->bad |= (1 > whole) | (inferred & starts_with_zero & (whole > 1));
}

/* Up to 15 characters. */
VECTOR struct numbers scan_integers(const char *text, const struct cell *cells, lanes sizes,
                                    lanes inferred)
{
    struct numbers numbers;
    struct magnitudes in = take_signs(text, cells, sizes, &numbers);
    lanes low = load_last_digits(text, cells, in.count, 0);
    lanes high = shift_up(in.head, 16 - in.count);
    numbers.size = multiply(value_of(high), each(100000000)) + value_of(low);
    numbers.bad = (sizes > 15) | has_non_digit(greater_bytes(low, high));
    judge_whole(&numbers, in.head, in.count, inferred);
    return numbers;
}

/* Up to 8 characters. The digits before the point move up a byte, to close its gap. */
VECTOR struct numbers scan_decimals(const char *text, const struct cell *cells, lanes sizes,
                                    lanes inferred, char point)
{
    struct numbers numbers;
    struct magnitudes in = take_signs(text, cells, sizes, &numbers);
    lanes digits = shift_up(in.head, 8 - in.count);
    lanes points = find_marks(digits, point);
    lanes has_point = points != 0;
    lanes before = (lanes)_mm256_add_epi64((__m256i)points, (__m256i)has_point) & ~points;
    lanes after = ~((shift_up(before, each(1)) | 0xff) & has_point);
    digits = (digits & after) | shift_up(digits & before, each(1));
    numbers.size = value_of(digits);
    numbers.places = count_bytes(after & has_point);
    numbers.bad = (sizes > 8) | (has_point & (numbers.places == 0)) | has_non_digit(digits);
    judge_whole(&numbers, in.head, in.count - numbers.places + has_point, inferred);
    return numbers;
}

/* Up to 17 digits that count, with the point among the first 8 characters, and up to 24 places. */
VECTOR struct numbers scan_long_decimals(const char *text, const struct cell *cells, lanes sizes,
                                         lanes inferred, char point)
{
    struct numbers numbers;
    struct magnitudes in = take_signs(text, cells, sizes, &numbers);
    lanes points = find_marks(in.head, point);
    lanes whole =
        count_bytes((lanes)_mm256_add_epi64((__m256i)points, (__m256i)each(-1)) & ~points);
    lanes has_point = in.count > whole;
    whole = (whole & has_point) | (in.count & ~has_point);
    lanes places = numbers.places = in.count - whole + has_point;
    lanes before = shift_up(in.head, 8 - whole);
    lanes low = load_last_digits(text, cells, places, 0);
    lanes middle = load_last_digits(text, cells, places, 8);
    lanes high = load_last_digits(text, cells, places, 16);
    numbers.bad =
        (whole > 7) | (places > 24) | (has_point & (places == 0)) |
        ((before != 0) & (whole + places > 17)) | (shift_up(high, each(1)) != 0) |
        has_non_digit(greater_bytes(greater_bytes(before, low), greater_bytes(middle, high)));
    judge_whole(&numbers, in.head, whole, inferred);
    lanes upper = multiply(shift_down(high, each(7)), each(100000000)) + value_of(middle);
    lanes scales = (lanes)_mm256_min_epu32((__m256i)places, (__m256i)each(19));
    lanes units = {(int64_t)powers_of_ten[scales[0]], (int64_t)powers_of_ten[scales[1]],
                   (int64_t)powers_of_ten[scales[2]], (int64_t)powers_of_ten[scales[3]]};
    before = value_of(before) & ~numbers.bad;
    numbers.size =
        (before * units + multiply(upper, each(100000000)) + value_of(low)) & ~numbers.bad;
    numbers.places &= ~numbers.bad;
    return numbers;
}

/* For powers up to 7. */
VECTOR lanes power_of_ten(lanes power)
{
    __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
    return (lanes)_mm256_permutevar8x32_epi32(powers, (__m256i)power) & 0xffffffff;
}

VECTOR lanes convert_long(const struct numbers *numbers)
{
    __m256d sizes = {0};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        sizes[i] = scaled_to_double((uint64_t)numbers->size[i], -(int)numbers->places[i]);
    return (lanes)sizes | (numbers->negative & INT64_MIN);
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

/* Returns the values as they are stored. */
VECTOR lanes read_four(const char *text, const struct cell *cells, lanes sizes,
                       const struct reading *reading, enum type_id id, struct numbers *numbers)
{
    lanes inferred = each(reading->declared ? 0 : -1);
    char point = reading->style.decimal;
    if (id == TYPE_DATE || id == TYPE_TIMESTAMP) {
        *numbers = (struct numbers){.bad = sizes != (id == TYPE_DATE ? 10 : 19)};
        return id == TYPE_DATE ? scan_days(text, cells, &numbers->bad)
                               : scan_micros(text, cells, &numbers->bad);
    }
    if (id == TYPE_DOUBLE && bits_of(sizes > 8)) {
        *numbers = scan_long_decimals(text, cells, sizes, inferred, point);
        return convert_long(numbers);
    }
    *numbers = id == TYPE_INTEGER || id == TYPE_BIGINT
                   ? scan_integers(text, cells, sizes, inferred)
                   : scan_decimals(text, cells, sizes, inferred, point);
    return convert(numbers, id, reading->type);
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

VECTOR void parse_fours(struct vector_parse *parse, enum type_id id)
{
    const struct vector_parse in = *parse;
    const struct reading reading = *parse->reading;
    lanes plain = {0};
    lanes fraction = {0};
    lanes like_groups = {0};
    size_t left_count = 0;
    size_t row = 0;
    /* It gives up on a column of other spellings, for which its work would be lost. */
    for (; row + 4 <= in.in.count && left_count <= row / 2 + 8; row += 4) {
        const struct cell *cells = in.in.cells + row;
        lanes sizes = shift_down((lanes)_mm256_loadu_si256((const void *)cells), each(4));
        int32_t valid_bytes;
        memcpy(&valid_bytes, in.valid + row, sizeof valid_bytes);
        lanes valid = (lanes)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(valid_bytes)) > 0;
        valid &= sizes > 0;
        valid_bytes = (int32_t)(bits_of(valid) * 0x204081 & 0x01010101);
        memcpy(in.valid + row, &valid_bytes, sizeof valid_bytes);
        struct numbers numbers;
        lanes four = read_four(in.in.text, cells, sizes, &reading, id, &numbers);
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
