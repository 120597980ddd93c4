#include <stdio.h>

#include "core/table/batch_codec.h"
#include "tests/unit/unit.h"

static const struct field fields[] = {
    {"flag", {.id = TYPE_BOOLEAN}},  {"day", {.id = TYPE_DATE}},
    {"amount", {.id = TYPE_DOUBLE}}, {"wide", {.id = TYPE_DECIMAL, .precision = 30}},
    {"code", {.id = TYPE_STRING}},   {"note", {.id = TYPE_BINARY}},
};
static const struct schema schema = {fields, COUNT_OF(fields)};

static void fill_column(struct column *column, size_t rows, uint64_t *seed)
{
    static const uint64_t kinds_of_text[] = {1, 5, 300, 5000, UINT64_MAX};
    uint64_t kinds = kinds_of_text[random_below(seed, COUNT_OF(kinds_of_text))];
    uint64_t nulls_in_three = random_below(seed, 4);
    uint64_t equal_bits = random_below(seed, 64);
    size_t width = type_width(column->type);
    for (size_t row = 0; row < rows; row++) {
        uint64_t value[2] = {random_next(seed), random_next(seed)};
        if (!type_is_text(column->type))
            value[0] = value[0] >> equal_bits ^ 0x0123456789abcdef;
        if (type_is_text(column->type)) {
            unsigned long long kind = value[0] % kinds;
            char text[128];
            int size = snprintf(text, sizeof text, "%0*llu", (int)(kind % 80), kind);
            value[0] = texts_add(&column->texts, (struct bytes){text, kind ? (size_t)size : 0});
        }
        memcpy((char *)column->values + row * width, value, width);
        column->valid[row] = 1;
        if (random_below(seed, 3) < nulls_in_three)
            column_set_null(column, row, 1);
    }
}

static struct batch *random_batch(size_t rows, uint64_t *seed)
{
    struct batch *batch = batch_create(schema);
    batch_reserve(batch, rows);
    for (size_t i = 0; i < schema.count; i++)
        fill_column(&batch->columns[i], rows, seed);
    batch->rows = rows;
    return batch;
}

static void assert_same_row(const struct batch *a, size_t a_row, const struct batch *b,
                            size_t b_row)
{
    for (size_t i = 0; i < b->column_count; i++) {
        const struct column *left = &a->columns[i];
        const struct column *right = &b->columns[i];
        size_t width = type_width(left->type);
        assert_int_equal(left->valid[a_row], right->valid[b_row]);
        if (type_is_text(left->type) && left->valid[a_row])
            assert_true(bytes_equal(column_text(left, a_row), column_text(right, b_row)));
        else
            assert_memory_equal((char *)left->values + a_row * width,
                                (char *)right->values + b_row * width, width);
    }
}

static struct selection random_selection(size_t rows, uint32_t *list, uint64_t *seed)
{
    size_t first = random_below(seed, rows);
    if (random_below(seed, 2))
        return (struct selection){NULL, first, random_below(seed, rows - first + 1)};
    size_t count = 0;
    for (size_t row = first; row < rows; row += 1 + random_below(seed, 3))
        list[count++] = (uint32_t)row;
    return (struct selection){list, 0, count};
}

static void ranges_of_selections_come_back(void **state)
{
    (void)state;
    enum { MOST_ROWS = 9000 };
    static uint32_t list[MOST_ROWS];
    uint64_t seed = 1;
    struct batch_codec codec = {0};
    struct buffer encoded = {0};
    struct error err;
    for (int round = 0; round < 60; round++) {
        struct batch *batch =
            random_batch(1 + random_below(&seed, round % 2 ? MOST_ROWS : 9), &seed);
        struct batch *copy = batch_create((struct schema){fields, schema.count - round % 3 / 2});
        for (int part = 0; part < 6; part++) {
            struct selection rows = random_selection(batch->rows, list, &seed);
            encoded.size = 0;
            batch_encode(&codec, batch, copy->column_count, rows, &encoded);
            assert_int_equal(batch_encoded_rows(buffer_bytes(&encoded)), rows.count);
            size_t first = part % 2 ? random_below(&seed, rows.count + 1) : 0;
            size_t count = part % 2 ? random_below(&seed, rows.count - first + 1) : rows.count;
            size_t at = copy->rows;
            assert_int_equal(batch_decode(&codec, buffer_bytes(&encoded), first, count, copy, &err),
                             0);
            assert_int_equal(copy->rows, at + count);
            for (size_t i = 0; i < count; i++)
                assert_same_row(batch, selection_row(rows, first + i), copy, at + i);
        }
        batch_destroy(batch);
        batch_destroy(copy);
    }
    batch_codec_release(&codec);
    buffer_release(&encoded);
}

static void the_splitter_agrees_with_batch_encode(void **state)
{
    (void)state;
    enum { ROWS = 600, LONG_TEXT = 5000 };
    static const char long_text[LONG_TEXT];
    uint64_t seed = 3;
    struct batch_splitter splitter = {0};
    struct batch_codec codec = {0};
    struct buffer split = {0};
    struct buffer alone = {0};
    for (int round = 0; round < 20; round++) {
        struct batch *batch = random_batch(ROWS, &seed);
        /* Copied for each selection, this takes the splitter several rounds. */
        uint32_t code = texts_add(&batch->columns[4].texts, (struct bytes){long_text, LONG_TEXT});
        for (size_t row = 0; row < ROWS && round % 2; row++)
            ((uint32_t *)batch->columns[4].values)[row] = code * batch->columns[4].valid[row];
        struct selection selections[ROWS];
        size_t count = 0;
        for (size_t row = 0; row < ROWS; row += selections[count++].count)
            selections[count] =
                (struct selection){NULL, row, 1 + random_below(&seed, MIN(ROWS - row, 9))};
        batch_splitter_begin(&splitter, batch, schema.count, selections, count);
        for (size_t i = 0; i < count; i++) {
            batch_splitter_next(&splitter, &split);
            batch_encode(&codec, batch, schema.count, selections[i], &alone);
        }
        batch_destroy(batch);
    }
    assert_true(bytes_equal(buffer_bytes(&split), buffer_bytes(&alone)));
    batch_splitter_release(&splitter);
    batch_codec_release(&codec);
    buffer_release(&split);
    buffer_release(&alone);
}

static void a_repeated_string_is_stored_once(void **state)
{
    (void)state;
    enum { ROWS = 1000, SIZE = 10000 };
    static const char text[SIZE];
    struct batch *batch = batch_create((struct schema){&fields[4], 1});
    struct column *column = batch->columns;
    batch_reserve(batch, ROWS);
    for (; batch->rows < ROWS; batch->rows++) {
        ((uint32_t *)column->values)[batch->rows] =
            texts_add(&column->texts, (struct bytes){text, SIZE});
        column->valid[batch->rows] = 1;
    }
    struct batch_codec codec = {0};
    struct buffer encoded = {0};
    batch_encode(&codec, batch, 1, (struct selection){.count = ROWS}, &encoded);
    assert_in_range(encoded.size, SIZE, SIZE + 2 * ROWS);
    batch_destroy(batch);
    batch_codec_release(&codec);
    buffer_release(&encoded);
}

static void cut_or_foreign_bytes_are_refused(void **state)
{
    (void)state;
    enum { ROWS = 20 };
    uint64_t seed = 2;
    struct batch *batch = random_batch(ROWS, &seed);
    struct batch *copy = batch_create(schema);
    struct batch_codec codec = {0};
    struct buffer encoded = {0};
    struct error err;
    batch_encode(&codec, batch, schema.count, (struct selection){.count = ROWS}, &encoded);
    for (size_t size = 0; size < encoded.size; size++) {
        assert_int_equal(
            batch_decode(&codec, (struct bytes){encoded.data, size}, 0, ROWS, copy, &err), -1);
        assert_int_equal(err.kind, ERROR_DAMAGED);
    }
    assert_int_equal(batch_decode(&codec, buffer_bytes(&encoded), 1, ROWS, copy, &err), -1);
    encoded.size = 0;
    batch_encode(&codec, batch, schema.count - 1, (struct selection){.count = ROWS}, &encoded);
    assert_int_equal(batch_decode(&codec, buffer_bytes(&encoded), 0, ROWS, copy, &err), -1);
    assert_int_equal(copy->rows, 0);
    batch_destroy(batch);
    batch_destroy(copy);
    batch_codec_release(&codec);
    buffer_release(&encoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_of_selections_come_back),
        cmocka_unit_test(the_splitter_agrees_with_batch_encode),
        cmocka_unit_test(a_repeated_string_is_stored_once),
        cmocka_unit_test(cut_or_foreign_bytes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
