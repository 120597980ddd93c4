#include "core/write/parquet/bounds.h"

#include "core/base/utf8.h"
#include "core/base/word.h"

static void set_bounds(struct bounds *bounds, const void *min, const void *max, size_t size)
{
    *bounds = (struct bounds){.known = true, .min.size = size, .max.size = size};
    memcpy(bounds->min.data, min, size);
    memcpy(bounds->max.data, max, size);
}

/* Flipping some bits of all values, and others of the negative ones, makes unsigned numbers and
 * floats order as signed integers. Doing it again undoes it. */
ALWAYS_INLINE int64_t flip(int64_t value, int64_t always, int64_t if_negative)
{
    return value ^ always ^ (value >> 63 & if_negative);
}

ALWAYS_INLINE void find_extremes(const int64_t *values, size_t count, int64_t always,
                                 int64_t if_negative, int64_t *min, int64_t *max)
{
    /* From both ends at once, so that two chains of comparisons overlap. */
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < (count + 1) / 2; i++) {
        int64_t a = flip(values[i], always, if_negative);
        int64_t b = flip(values[count - 1 - i], always, if_negative);
        int64_t low = MIN(a, b), high = MAX(a, b);
        least = MIN(least, low);
        greatest = MAX(greatest, high);
    }
    *min = flip(least, always, if_negative);
    *max = flip(greatest, always, if_negative);
}

static void bounds_of_floats(size_t width, const int64_t *values, size_t count,
                             struct bounds *bounds)
{
    int64_t magnitude = width == sizeof(float) ? INT32_MAX : INT64_MAX;
    int64_t infinity = width == sizeof(float) ? 0x7f800000 : 0x7ff0000000000000;
    int64_t min, max;
    find_extremes(values, count, 0, magnitude, &min, &max);
    /* The zeros are equal, so the format wants the bounds to take in both. */
    min = min & magnitude ? min : ~magnitude;
    max = max & magnitude ? max : 0;
    set_bounds(bounds, &min, &max, width);
    /* Readers disagree on where NaN sorts, and bounds that leave it out make some lose rows. */
    bounds->known = (min & magnitude) <= infinity && (max & magnitude) <= infinity;
}

struct number_range bounds_of_numbers(struct type type, size_t width, const int64_t *values,
                                      size_t count, struct bounds *bounds)
{
    int64_t min, max;
    if (type.id == TYPE_FLOAT || type.id == TYPE_DOUBLE) {
        bounds_of_floats(width, values, count, bounds);
        return (struct number_range){0, UINT64_MAX};
    }
    if (type.id == TYPE_UBIGINT)
        find_extremes(values, count, INT64_MIN, 0, &min, &max);
    else
        find_extremes(values, count, 0, 0, &min, &max);
    set_bounds(bounds, &min, &max, width);
    return (struct number_range){(uint64_t)min, (uint64_t)max - (uint64_t)min};
}

void bounds_of_flags(const uint8_t *flags, size_t count, struct bounds *bounds)
{
    uint8_t min = !memchr(flags, 0, count), max = !!memchr(flags, 1, count);
    set_bounds(bounds, &min, &max, 1);
}

void bounds_of_wide_decimals(const int128 *values, size_t count, struct bounds *bounds)
{
    int128 min = values[0], max = values[0];
    for (size_t i = 1; i < count; i++) {
        min = MIN(min, values[i]);
        max = MAX(max, values[i]);
    }
    uint128 stored_min = swap_bytes_128((uint128)min), stored_max = swap_bytes_128((uint128)max);
    set_bounds(bounds, &stored_min, &stored_max, sizeof(int128));
}

/* The first 16 bytes, as a number that orders as the strings do wherever it differs. */
ALWAYS_INLINE uint128 text_key(struct bytes text)
{
    long size = (long)MIN(text.size, sizeof(uint128));
    uint128 tail = word_load(text.data + 8) & word_mask(size - 8);
    return swap_bytes_128(tail << 64 | (word_load(text.data) & word_mask(size)));
}

/* Cuts between characters, since readers refuse a bound that is not UTF-8. */
static void set_lower_bound(struct bound *bound, struct bytes text)
{
    bound->size = MIN(text.size, BOUND_MAX_BYTES);
    bound->inexact = bound->size < text.size;
    while (bound->inexact && bound->size && utf8_is_continuation(text.data[bound->size]))
        bound->size--;
    memcpy(bound->data, text.data, bound->size);
}

/* A cut string is raised by counting its last character up. Fails if none of them can be. */
static bool set_upper_bound(struct bound *bound, struct bytes text)
{
    set_lower_bound(bound, text);
    if (!bound->inexact)
        return true;
    for (; bound->size; bound->size--) {
        uint8_t last = (uint8_t)text.data[bound->size - 1];
        bool carries = last == 0x7f || last == 0xbf || last == 0xff;
        if (!carries && !utf8_is_continuation(text.data[bound->size])) {
            bound->data[bound->size - 1] = (char)(last + 1);
            return true;
        }
    }
    return false;
}

void bounds_of_texts(const struct texts *texts, const uint32_t *codes, size_t count,
                     struct bounds *bounds)
{
    struct bytes min = texts_at(texts, codes[0]), max = min;
    uint128 min_key = text_key(min), max_key = min_key;
    for (size_t i = 1; i < count; i++) {
        struct bytes text = texts_at(texts, codes[i]);
        uint64_t lead =
            __builtin_bswap64(word_load(text.data) & word_mask((long)MIN(text.size, 8)));
        if (__builtin_expect(lead > min_key >> 64 && lead < max_key >> 64, 1))
            continue;
        uint128 key = text_key(text);
        if (key < min_key || (key == min_key && bytes_compare(text, min) < 0)) {
            min = text;
            min_key = key;
        }
        if (key > max_key || (key == max_key && bytes_compare(text, max) > 0)) {
            max = text;
            max_key = key;
        }
    }
    set_lower_bound(&bounds->min, min);
    bounds->known = set_upper_bound(&bounds->max, max);
}
