#include "core/ingest/store/manifest.h"

#include <unistd.h>

#include "core/base/file.h"
#include "core/ingest/store/partition_set.h"
#include "tests/unit/unit.h"

static void partition_sets_round_trip(void **state)
{
    (void)state;
    enum { LIMIT = 200 };
    for (uint32_t density = 0; density <= 8; density++) {
        uint32_t numbers[LIMIT], count = 0;
        bool wanted[LIMIT], found[LIMIT] = {0};
        for (uint32_t i = LIMIT; i-- > 0;) {
            wanted[i] = hash_bytes((struct bytes){(const char *)&i, sizeof i}) % 8 < density;
            if (wanted[i])
                numbers[count++] = i;
        }
        struct buffer set = {0};
        partition_set_put(&set, numbers, count);
        partition_set_mark(buffer_bytes(&set), found);
        assert_memory_equal(found, wanted, sizeof found);
        assert_true(partition_set_is_valid(buffer_bytes(&set), LIMIT));
        assert_true(!count || !partition_set_is_valid(buffer_bytes(&set), numbers[count - 1]));
        assert_true(count < LIMIT || set.size == 3);
        buffer_release(&set);
    }
}

static void many_like_inputs_take_a_few_bytes_each(void **state)
{
    (void)state;
    enum { INPUTS = 20000 };
    static const char evidence[4000] = "the same for all";
    struct manifest saved = {.generation = 1, .run = "r", .folder = "f", .root = ""};
    saved.input_count = INPUTS;
    saved.inputs = arena_new(&saved.arena, INPUTS, sizeof *saved.inputs);
    for (size_t i = 0; i < INPUTS; i++)
        saved.inputs[i] = (struct manifest_input){
            .path = arena_format(&saved.arena, "/a/long/way/down/to/the/inputs/%06zu.csv", i),
            .stamp = {1 << 20, INT64_MAX / 5},
            .changed_ns = INT64_MAX / 5,
            .rows = i,
            .evidence = {evidence, sizeof evidence},
        };
    char path[] = "manifest-XXXXXX";
    close(mkstemp(path));
    struct error err;
    struct manifest loaded;
    assert_int_equal(manifest_save(&saved, path, &err), 0);
    assert_int_equal(manifest_load(&loaded, path, &err), 0);
    unlink(path);

    assert_in_range(loaded.stored.size, INPUTS, 48 * INPUTS);
    assert_int_equal(loaded.input_count, INPUTS);
    for (size_t i = 0; i < INPUTS; i++) {
        assert_string_equal(loaded.inputs[i].path, saved.inputs[i].path);
        assert_int_equal(loaded.inputs[i].rows, i);
        assert_true(bytes_equal(loaded.inputs[i].evidence, saved.inputs[i].evidence));
    }
    manifest_release(&loaded);
    manifest_release(&saved);
}

static void relative_paths_climb_only_as_far_as_needed(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(path_relative(&arena, "/p/curated", "/p/processed/t"), "../processed/t");
    assert_string_equal(path_relative(&arena, "/p/data", "/p/data2/t"), "../data2/t");
    assert_string_equal(path_relative(&arena, "/a/b", "/c"), "../../c");
    assert_string_equal(path_relative(&arena, "/", "/c"), "c");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partition_sets_round_trip),
        cmocka_unit_test(many_like_inputs_take_a_few_bytes_each),
        cmocka_unit_test(relative_paths_climb_only_as_far_as_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
