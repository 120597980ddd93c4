#include "slurm/sizing.h"

#include "slurm/allocation.h"
#include "tests/unit/unit.h"

enum { GIB = 1024, HOUR = 3600 };

/* One big node among three small ones. */
static const struct node_size mixed_nodes[] = {{16, 64 * GIB, 3}, {64, 512 * GIB, 1}};
static const struct partition mixed = {
    .name = "mixed", .max_seconds = 4 * HOUR, .sizes = mixed_nodes, .size_count = 2};

static struct setting given(enum origin origin, uint64_t number)
{
    return (struct setting){origin, "text", number};
}

static void assert_fits_as(struct settings settings, const struct partition *partition,
                           uint64_t nodes, uint64_t cpus, uint64_t memory)
{
    struct job_size size;
    struct error err;
    assert_int_equal(job_size_choose(&size, &settings, &err), 0);
    assert_int_equal(job_size_fit(&size, partition, &err), 0);
    assert_int_equal(size.shape.amounts[SIZE_NODES], nodes);
    assert_int_equal(size.shape.amounts[SIZE_CPUS], cpus);
    assert_int_equal(size.shape.amounts[SIZE_MEMORY], memory);
    assert_int_equal(size.shape.amounts[SIZE_TIME], 4 * HOUR);
}

static void assert_refused(struct settings settings, const struct partition *partition,
                           const char *limit)
{
    struct job_size size;
    struct error err;
    assert_int_equal(job_size_choose(&size, &settings, &err), 0);
    assert_int_equal(job_size_fit(&size, partition, &err), -1);
    assert_int_equal(err.kind, ERROR_USAGE);
    assert_non_null(strstr(err.message, limit));
}

static void defaults_give_way_to_the_users_sizes(void **state)
{
    (void)state;
    struct setting mpi = given(ORIGIN_FLAG, ENGINE_MPI);
    assert_fits_as((struct settings){0}, &mixed, 1, 4, 16 * GIB);
    assert_fits_as((struct settings){.engine = mpi}, &mixed, 2, 16, 64 * GIB);
    assert_fits_as((struct settings){.engine = mpi, .cpus_per_node = given(ORIGIN_CONFIG, 40)},
                   &mixed, 1, 40, 200 * GIB);
    assert_fits_as((struct settings){.mem_per_cpu = given(ORIGIN_FLAG, 256 * GIB)}, &mixed, 1, 2,
                   256 * GIB);
    assert_fits_as((struct settings){.nodes = given(ORIGIN_SITE, 9)}, &mixed, 4, 16, 64 * GIB);
    assert_fits_as((struct settings){.mem_per_node = given(ORIGIN_FLAG, 0)}, &mixed, 1, 4, 0);
}

static void default_memory_stays_within_the_limit_per_cpu(void **state)
{
    (void)state;
    struct partition limited = mixed;
    limited.max_memory_per_cpu = GIB;
    assert_fits_as((struct settings){0}, &limited, 1, 4, 4 * GIB);
}

static void the_users_sizes_are_refused_with_the_limit(void **state)
{
    (void)state;
    assert_refused((struct settings){.cpus_per_node = given(ORIGIN_FLAG, 65)}, &mixed, "most 64");
    assert_refused((struct settings){.time = given(ORIGIN_CONFIG, 5 * HOUR)}, &mixed,
                   "most 04:00:00");
    assert_refused((struct settings){.nodes = given(ORIGIN_FLAG, 2),
                                     .mem_per_node = given(ORIGIN_FLAG, 100 * GIB)},
                   &mixed, "most 1");
    struct partition wide = mixed;
    wide.min_nodes = 3;
    assert_refused((struct settings){.nodes = given(ORIGIN_FLAG, 2)}, &wide, "least 3");
}

static void counts_the_cpus_of_a_mixed_allocation(void **state)
{
    (void)state;
    setenv("SLURM_JOB_CPUS_PER_NODE", "32(x4),16,8(x2)", 1);
    struct allocation allocation = allocation_current();
    assert_int_equal(allocation.nodes, 7);
    assert_int_equal(allocation.cpus, 160);
}

static void drops_nodes_by_their_whole_names(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct string_list nodes = {(const char *[]){"n1", "n10", "n11", "n2"}, 4};
    assert_string_equal(node_list_without(nodes, "n10,n2", &arena), "n1,n11");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_give_way_to_the_users_sizes),
        cmocka_unit_test(default_memory_stays_within_the_limit_per_cpu),
        cmocka_unit_test(the_users_sizes_are_refused_with_the_limit),
        cmocka_unit_test(counts_the_cpus_of_a_mixed_allocation),
        cmocka_unit_test(drops_nodes_by_their_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
