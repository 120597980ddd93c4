#include "core/write/parquet/packing.h"

#include "core/base/wire.h"
#include "core/write/parquet/dictionary.h"
#include "tests/unit/unit.h"

enum { MOST = 1500 };

/* Bit by bit, as the format describes it. */
static uint64_t unpack(struct bytes packed, size_t index, unsigned bits)
{
    uint64_t value = 0;
    for (size_t bit = 0, at = index * bits; bit < bits; bit++, at++)
        value |= (uint64_t)((uint8_t)packed.data[at / 8] >> at % 8 & 1) << bit;
    return value;
}

static void assert_hybrid(const struct buffer *out, const uint32_t *codes, size_t count,
                          unsigned bits)
{
    struct wire in = wire_open(buffer_bytes(out));
    for (size_t done = 0; done < count;) {
        uint64_t header = wire_get(&in);
        bool is_run = header % 2 == 0;
        size_t items = is_run ? header / 2 : header / 2 * 8;
        struct bytes packed = wire_get_raw(&in, is_run ? (bits + 7) / 8 : header / 2 * bits);
        assert_false(in.broken);
        assert_in_range(items, 1, count - done + (is_run ? 0 : 7));
        for (size_t i = 0; i < items && done < count; i++)
            assert_int_equal(unpack(packed, is_run ? 0 : i, bits), codes[done++]);
    }
    assert_int_equal(in.rest.size, 0);
}

static void packs_runs_and_literals_of_every_width(void **state)
{
    (void)state;
    uint64_t random = 1;
    struct buffer out = {0};
    for (unsigned round = 0; round < 640; round++) {
        unsigned bits = round % 2 ? 1 : round / 2 % 32 + 1;
        size_t count = random_below(&random, MOST), run = 1 + random_below(&random, 3) * 20;
        uint32_t codes[MOST];
        uint8_t flags[MOST];
        for (size_t i = 0; i < count; i++) {
            bool repeats = i && random_below(&random, run);
            codes[i] = repeats ? codes[i - 1] : (uint32_t)(random_next(&random) >> (64 - bits));
            flags[i] = (uint8_t)codes[i];
        }
        out.size = 0;
        if (round % 2)
            pack_hybrid_flags(flags, count, &out);
        else
            pack_hybrid_codes(codes, count, bits, &out);
        assert_hybrid(&out, codes, count, bits);
    }
    buffer_release(&out);
}

static void packs_equal_codes_as_one_run(void **state)
{
    (void)state;
    struct buffer out = {0};
    pack_hybrid_codes((uint32_t[MOST]){0}, MOST, 9, &out);
    assert_int_equal(out.size, 4);
    buffer_release(&out);
}

static void assert_deltas(const struct buffer *out, const int64_t *values, size_t count)
{
    struct wire in = wire_open(buffer_bytes(out));
    size_t block = wire_get(&in), miniblocks = wire_get(&in), size = block / miniblocks;
    assert_int_equal(wire_get(&in), count);
    uint64_t value = (uint64_t)wire_get_signed(&in);
    assert_int_equal(value, count ? values[0] : 0);
    for (size_t done = 1; done < count;) {
        uint64_t least = (uint64_t)wire_get_signed(&in);
        struct bytes widths = wire_get_raw(&in, miniblocks);
        for (size_t i = 0; i < miniblocks && done < count; i++) {
            unsigned bits = (uint8_t)widths.data[i];
            struct bytes packed = wire_get_raw(&in, size / 8 * bits);
            assert_false(in.broken);
            for (size_t j = 0; j < size && done < count; j++) {
                value += least + unpack(packed, j, bits);
                assert_int_equal(value, values[done++]);
            }
        }
    }
    assert_int_equal(in.rest.size, 0);
}

static void packs_deltas_of_every_width(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 2, 65, 66, 256, 257, 258, MOST};
    uint64_t random = 2;
    struct buffer out = {0};
    int64_t values[MOST];
    for (unsigned bits = 0; bits <= DELTA_MAX_RANGE_BITS; bits++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            /* The last base makes unsigned numbers that cross from the top bit clear to set. */
            uint64_t base = (uint64_t[]){0, (uint64_t)INT64_MIN, INT64_MAX - 1}[(bits + i) % 3];
            for (size_t j = 0; j < counts[i]; j++)
                values[j] = (int64_t)(base + random_below(&random, 1ULL << bits));
            out.size = 0;
            pack_deltas(values, counts[i], &out);
            assert_deltas(&out, values, counts[i]);
        }
        assert_in_range(deltas_estimate_bits(values, MOST), bits, bits + 1);
    }
    buffer_release(&out);
}

static void lists_only_the_codes_in_use(void **state)
{
    (void)state;
    struct dictionary dictionary = {0};
    dictionary_of_codes(&dictionary, (uint32_t[]){7, 3}, 2, 10);
    dictionary_of_codes(&dictionary, (uint32_t[]){9, 3, 9, 7}, 4, 10);
    assert_int_equal(dictionary.size, 3);
    assert_memory_equal(dictionary.used, ((uint32_t[]){9, 3, 7}), 3 * sizeof(uint32_t));
    assert_memory_equal(dictionary.codes, ((uint32_t[]){0, 1, 0, 2}), 4 * sizeof(uint32_t));
    dictionary_release(&dictionary);
}

static void codes_numbers_up_to_a_limit(void **state)
{
    (void)state;
    uint64_t random = 3;
    int64_t values[MOST];
    struct dictionary dictionary = {0};
    for (uint64_t step = 3; step < 1ULL << 50; step *= 1000) {
        struct number_range range = {(uint64_t)-100, 499 * step};
        for (size_t i = 0; i < MOST; i++)
            values[i] = (int64_t)(range.least + step * (i < 500 ? i : random_below(&random, 500)));
        assert_false(dictionary_of_numbers(&dictionary, values, MOST, range, 499));
        assert_true(dictionary_of_numbers(&dictionary, values, MOST, range, 500));
        for (size_t i = 0; i < MOST; i++)
            assert_int_equal(dictionary.numbers[dictionary.codes[i]], values[i]);
    }
    dictionary_release(&dictionary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packs_runs_and_literals_of_every_width),
        cmocka_unit_test(packs_equal_codes_as_one_run),
        cmocka_unit_test(packs_deltas_of_every_width),
        cmocka_unit_test(lists_only_the_codes_in_use),
        cmocka_unit_test(codes_numbers_up_to_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
