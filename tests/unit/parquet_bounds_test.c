#include "core/write/parquet/bounds.h"

#include <math.h>

#include "tests/unit/unit.h"

static struct bytes view(const struct bound *bound)
{
    return (struct bytes){bound->data, bound->size};
}

static struct bounds of_doubles(double a, double b)
{
    int64_t bits[2];
    memcpy(bits, (double[]){a, b}, sizeof bits);
    struct bounds bounds;
    bounds_of_numbers((struct type){.id = TYPE_DOUBLE}, 8, bits, 2, &bounds);
    return bounds;
}

static void assert_doubles(struct bounds bounds, double min, double max)
{
    assert_true(bounds.known);
    assert_memory_equal(bounds.min.data, &min, sizeof min);
    assert_memory_equal(bounds.max.data, &max, sizeof max);
}

static void bounds_floats(void **state)
{
    (void)state;
    assert_doubles(of_doubles(-1, -2), -2, -1);
    assert_doubles(of_doubles(INFINITY, -INFINITY), -INFINITY, INFINITY);
    assert_doubles(of_doubles(0.0, 0.0), -0.0, 0.0);
    assert_doubles(of_doubles(-0.0, -0.0), -0.0, 0.0);
    assert_false(of_doubles(1, NAN).known);
    assert_false(of_doubles(-NAN, 1).known);
}

static void orders_unsigned_numbers_as_such(void **state)
{
    (void)state;
    struct bounds bounds;
    int64_t values[] = {5, -1, INT64_MIN};
    struct number_range range =
        bounds_of_numbers((struct type){.id = TYPE_UBIGINT}, 8, values, 3, &bounds);
    assert_int_equal(range.span, UINT64_MAX - 5);
    assert_memory_equal(bounds.min.data, &values[0], 8);
    assert_memory_equal(bounds.max.data, &values[1], 8);
}

static struct bounds of_text(const char *repeated, size_t times, const char *end)
{
    struct buffer text = {0};
    for (size_t i = 0; i < times; i++)
        buffer_format(&text, "%s", repeated);
    buffer_format(&text, "%s", end);
    struct texts texts = {0};
    struct bounds bounds;
    bounds_of_texts(&texts, &(uint32_t){texts_add(&texts, buffer_bytes(&text))}, 1, &bounds);
    texts_release(&texts);
    buffer_release(&text);
    return bounds;
}

static void cuts_long_text_between_characters(void **state)
{
    (void)state;
    assert_false(of_text("a", BOUND_MAX_BYTES, "").max.inexact);
    struct bounds bounds = of_text("\xe4\xb8\x80", 30, "");
    assert_true(bounds.known && bounds.min.inexact && bounds.max.inexact);
    assert_int_equal(bounds.min.size, 63);
    assert_memory_equal(bounds.max.data + 60, "\xe4\xb8\x81", 3);
    /* The last character cannot be counted up in its last byte, so the one before it is. */
    bounds = of_text("a", 62, "\xc3\xbf and more");
    assert_int_equal(bounds.max.size, 62);
    assert_int_equal(bounds.max.data[61], 'b');
    assert_false(of_text("\xc3\xbf", 40, "").known);
}

static void bounds_random_bytes(void **state)
{
    (void)state;
    uint64_t random = 1;
    struct texts texts = {0};
    for (int round = 0; round < 3000; round++) {
        uint32_t codes[5];
        char text[BOUND_MAX_BYTES + 16];
        memset(text, 'm', sizeof text);
        size_t same = random_below(&random, sizeof text - 3);
        texts_clear(&texts);
        for (size_t i = 0; i < COUNT_OF(codes); i++) {
            for (size_t j = same; j < same + 3; j++)
                text[j] = "\x00m\x7f\x80\xff"[random_below(&random, 5)];
            codes[i] = texts_add(&texts, (struct bytes){text, same + random_below(&random, 4)});
        }
        struct bounds bounds;
        bounds_of_texts(&texts, codes, COUNT_OF(codes), &bounds);
        bool has_min = bounds.min.inexact, has_max = bounds.max.inexact;
        for (size_t i = 0; i < COUNT_OF(codes); i++) {
            int below = bytes_compare(view(&bounds.min), texts_at(&texts, codes[i]));
            int above = bytes_compare(view(&bounds.max), texts_at(&texts, codes[i]));
            assert_true(below <= 0 && above >= 0);
            has_min |= !below;
            has_max |= !above;
        }
        assert_true(bounds.known && has_min && has_max);
    }
    texts_release(&texts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_floats),
        cmocka_unit_test(orders_unsigned_numbers_as_such),
        cmocka_unit_test(cuts_long_text_between_characters),
        cmocka_unit_test(bounds_random_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
