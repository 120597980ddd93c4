#include "core/ingest/assemble/packer.h"
#include "core/ingest/assemble/part_name.h"
#include "tests/unit/unit.h"

static void any_allowed_groups_meet_the_target(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct piece groups[300];
    for (int round = 0; round < 3000; round++) {
        uint64_t target = 2000 + random_below(&seed, UINT64_C(1) << (10 + round % 20));
        struct output_options output = {.target_bytes = target};
        uint64_t overhead = random_below(&seed, target / 20);
        size_t count = 1 + random_below(&seed, COUNT_OF(groups));
        for (size_t i = 0; i < count; i++) {
            uint64_t footer = random_below(&seed, target / 20);
            uint64_t room = packer_group_room(&output, footer);
            uint64_t data = random_below(&seed, 3) ? room - random_below(&seed, room) : room;
            groups[i] = (struct piece){.extent.size = data, .footer_bytes = footer};
        }
        for (size_t at = 0; at < count;) {
            size_t taken = packer_take(groups + at, count - at, overhead, target);
            assert_in_range(taken, 1, count - at);
            uint64_t size = overhead;
            for (; taken; taken--, at++)
                size += groups[at].extent.size + groups[at].footer_bytes;
            assert_in_range(size * 100, at == count ? 0 : target * 95, target * 105);
            assert_true(packer_meets_target(size, at == count, target));
        }
    }
}

static void files_end_nearest_the_target(void **state)
{
    (void)state;
    struct piece groups[200];
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = (struct piece){.extent.size = 9, .footer_bytes = 1};
    assert_int_equal(packer_take(groups, 200, 0, 1000), 100);
    assert_int_equal(packer_take(groups, 104, 0, 1000), 104);
    groups[0].extent.size = 5000;
    assert_int_equal(packer_take(groups, 200, 0, 1000), 1);
    assert_false(packer_meets_target(1051, true, 1000));
    assert_false(packer_meets_target(949, false, 1000));
}

static void cuts_follow_salt_and_records(void **state)
{
    (void)state;
    struct table_layout layout = {0};
    assert_int_equal(table_layout_rows_to_cut(&layout, 0, 7), UINT64_MAX);
    layout.output.max_records_per_file = 30;
    assert_int_equal(table_layout_rows_to_cut(&layout, 0, 61), 29);
    assert_int_equal(table_layout_rows_to_cut(&layout, 45, 45), 30);
    layout.output.salt_rows = 100;
    assert_int_equal(table_layout_rows_to_cut(&layout, 0, 90), 10);
    assert_int_equal(table_layout_rows_to_cut(&layout, 45, 75), 25);
    assert_int_equal(table_layout_rows_to_cut(&layout, 45, 100), 30);
}

static void names_continue_and_sort_in_order(void **state)
{
    (void)state;
    struct part_namer namer = {0};
    struct arena arena = {0};
    struct output_options plain = {0};
    struct output_options salted = {.format = OUTPUT_HDF5, .salt_rows = 100};
    part_namer_keep(&namer, "k=1/part-99998.parquet");
    part_namer_keep(&namer, "k=1/part-00003.parquet");
    part_namer_keep(&namer, "k=2/part-a999999.parquet");
    part_namer_keep(&namer, "salt=2/part-00000.h5");
    const char *last_plain = part_namer_next(&namer, &plain, "k=1", 0, &arena);
    const char *first_long = part_namer_next(&namer, &plain, "k=1", 0, &arena);
    assert_string_equal(last_plain, "k=1/part-99999.parquet");
    assert_string_equal(first_long, "k=1/part-a100000.parquet");
    assert_true(strcmp(last_plain, first_long) < 0);
    assert_string_equal(part_namer_next(&namer, &plain, "k=2", 0, &arena),
                        "k=2/part-b1000000.parquet");
    assert_string_equal(part_namer_next(&namer, &plain, "", 0, &arena), "part-00000.parquet");
    assert_string_equal(part_namer_next(&namer, &salted, "", 299, &arena), "salt=2/part-00001.h5");
    assert_string_equal(part_namer_next(&namer, &salted, "", 300, &arena), "salt=3/part-00000.h5");
    part_namer_release(&namer);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allowed_groups_meet_the_target),
        cmocka_unit_test(files_end_nearest_the_target),
        cmocka_unit_test(cuts_follow_salt_and_records),
        cmocka_unit_test(names_continue_and_sort_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
