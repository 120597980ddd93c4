#include "core/ingest/assemble/hdf5_cutter.h"

#include "tests/unit/unit.h"

enum { ROWS = 400000, TARGET = 100000 };

/* Rows of known sizes. As text is padded, a file pays for its largest row in every row. */
struct table {
    double sizes[ROWS];
    double metadata, padding;
    uint64_t rows_written;
};

static struct table *table_create(double row_bytes, double metadata)
{
    struct table *table = memory_new(1, sizeof *table);
    table->metadata = metadata;
    for (size_t row = 0; row < ROWS; row++)
        table->sizes[row] = row_bytes;
    return table;
}

static void write_draft(struct table *table, struct draft *draft)
{
    assert_in_range(draft->rows, 1, ROWS - draft->first);
    double sum = 0, largest = 0;
    for (uint64_t row = draft->first; row < draft->first + draft->rows; row++) {
        sum += table->sizes[row];
        largest = MAX(largest, table->sizes[row]);
    }
    sum += table->padding * largest * (double)draft->rows;
    for (int i = 0; i < HDF5_PROFILE_STEPS; i++)
        draft->profile.bytes[i] = sum / HDF5_PROFILE_STEPS;
    draft->size = (uint64_t)(sum + table->metadata);
    table->rows_written += draft->rows;
}

/* Checks that the files hold each row once, and that no more than `passes` were written. */
static struct cutter cut(struct table *table, double passes)
{
    struct cutter cutter = {.rows = ROWS,
                            .plain_bytes = (uint64_t)(3 * ROWS * table->sizes[0]),
                            .target_bytes = TARGET};
    for (cutter_advance(&cutter); cutter.wanted.count; cutter_advance(&cutter))
        for (size_t i = 0; i < cutter.wanted.count; i++)
            write_draft(table, &cutter.wanted.items[i]);
    uint64_t row = 0;
    for (size_t i = 0; i < cutter.files.count; row += cutter.files.items[i++].rows)
        assert_int_equal(cutter.files.items[i].first, row);
    assert_int_equal(row, ROWS);
    assert_true((double)table->rows_written <= passes * ROWS);
    free(table);
    return cutter;
}

static void assert_on_target(struct cutter cutter)
{
    for (size_t i = 0; i < cutter.files.count; i++)
        assert_in_range(cutter.files.items[i].size, i + 1 < cutter.files.count ? 95000 : 1, 105000);
    cutter_release(&cutter);
}

static void writes_even_rows_once(void **state)
{
    (void)state;
    assert_on_target(cut(table_create(20, 3000), 1.07));
}

static void samples_nothing_of_a_small_table(void **state)
{
    (void)state;
    assert_on_target(cut(table_create(0.05, 3000), 1));
}

static void redoes_only_the_neighbours_of_a_miss(void **state)
{
    (void)state;
    struct table *table = table_create(20, 3000);
    for (size_t row = 6000; row < 6500; row++)
        table->sizes[row] = 40;
    assert_on_target(cut(table, 1.2));
}

static void follows_rows_that_change_in_size(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        uint64_t random = seed;
        struct table *table = table_create(1, 10000);
        table->padding = seed % 2 ? 0.002 : 0;
        double size = 20;
        for (size_t row = 0; row < ROWS; row++) {
            if (!random_below(&random, 300 << seed))
                size = (double)(1 + random_below(&random, 80));
            table->sizes[row] = size;
        }
        assert_on_target(cut(table, 4));
    }
}

static void reports_a_row_that_no_cut_can_fit(void **state)
{
    (void)state;
    struct table *table = table_create(20, 3000);
    table->sizes[ROWS / 2] = 3 * TARGET;
    struct cutter cutter = cut(table, 4);
    for (size_t i = 0; i < cutter.files.count; i++)
        assert_true(cutter.files.items[i].size <= 105000 || cutter.files.items[i].rows == 1);
    cutter_release(&cutter);
}

static void fills_files_whose_metadata_alone_passes_the_target(void **state)
{
    (void)state;
    struct cutter cutter = cut(table_create(20, 2 * TARGET), 1.07);
    assert_int_equal(cutter.files.count, ROWS * 20 / TARGET);
    cutter_release(&cutter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_even_rows_once),
        cmocka_unit_test(samples_nothing_of_a_small_table),
        cmocka_unit_test(redoes_only_the_neighbours_of_a_miss),
        cmocka_unit_test(follows_rows_that_change_in_size),
        cmocka_unit_test(reports_a_row_that_no_cut_can_fit),
        cmocka_unit_test(fills_files_whose_metadata_alone_passes_the_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
