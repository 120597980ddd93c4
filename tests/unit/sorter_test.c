#include <stdio.h>

#include "core/ingest/assemble/share.h"
#include "core/ingest/assemble/sink.h"
#include "core/ingest/assemble/sorter.h"
#include "tests/unit/unit.h"

enum { PARTITIONS = 700, MOST_ROWS = 3000 };

static void assert_sorted(const struct sorter *sorter, const uint32_t *partition_of, size_t rows,
                          const struct interner *partitions)
{
    bool seen[PARTITIONS] = {0};
    size_t placed = 0;
    for (size_t i = 0; i < sorter->share_count; i++) {
        const struct share *share = &sorter->shares[i];
        assert_false(seen[share->partition]);
        seen[share->partition] = true;
        assert_int_equal(share->slot, folder_slot(partitions->items[share->partition]));
        assert_true(i == 0 || share[-1].slot < share->slot ||
                    (share[-1].slot == share->slot &&
                     selection_row(share[-1].rows, 0) < selection_row(share->rows, 0)));
        for (size_t k = 0; k < share->rows.count; k++) {
            assert_int_equal(partition_of[selection_row(share->rows, k)], share->partition);
            assert_true(k == 0 ||
                        selection_row(share->rows, k - 1) < selection_row(share->rows, k));
        }
        placed += share->rows.count;
    }
    for (size_t row = 0; row < rows; row++)
        placed += partition_of[row] == PARTITION_DROPPED;
    assert_int_equal(placed, rows);
}

static void every_kept_row_is_placed_once_and_in_order(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct interner partitions = {0};
    struct sorter sorter = {0};
    uint32_t partition_of[MOST_ROWS];
    while (partitions.count < PARTITIONS) {
        char name[32];
        snprintf(name, sizeof name, "k=%u", partitions.count);
        interner_add(&partitions, bytes_of(name));
        size_t rows = random_below(&seed, MOST_ROWS);
        uint64_t run = UINT64_C(1) << random_below(&seed, 13);
        for (size_t row = 0; row < rows; row++)
            partition_of[row] = row && random_below(&seed, run)
                                    ? partition_of[row - 1]
                                    : (uint32_t)random_below(&seed, partitions.count + 1) - 1;
        sorter_sort(&sorter, partition_of, rows, &partitions);
        assert_sorted(&sorter, partition_of, rows, &partitions);
    }
    sorter_release(&sorter);
    interner_release(&partitions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kept_row_is_placed_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
