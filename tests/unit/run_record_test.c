#include <stdio.h>

#include "core/base/memory.h"
#include "core/schedule/resources.h"
#include "core/schedule/run_status.h"
#include "tests/unit/unit.h"

static const struct run_job job = {"ingest", {"a\0b", 3}, {5, 150, 7}, 2, false, {"x", 1}};

static int set_up(void **state)
{
    *state = mkdtemp(string_copy("/tmp/run_record_test.XXXXXX"));
    return *state ? 0 : -1;
}

static int tear_down(void **state)
{
    struct error err;
    int result = folder_remove(*state, &err);
    free(*state);
    return result;
}

static void assert_finds(const char *project, const char *name, const struct run *expected)
{
    struct run found;
    struct error err;
    assert_int_equal(run_find(&found, project, name, &err), 0);
    assert_string_equal(found.dir, expected->dir);
    assert_string_equal(found.project_dir, project);
    assert_int_equal(found.slurm_job_id, expected->slurm_job_id);
    assert_true(bytes_equal(found.job.spec, job.spec) && bytes_equal(found.job.launch, job.launch));
    assert_memory_equal(&found.job.scaling, &job.scaling, sizeof job.scaling);
    run_close(&found);
}

static void finds_runs_by_age_id_and_slurm_job(void **state)
{
    struct run runs[3];
    struct run none;
    struct error err;
    assert_int_equal(run_find(&none, *state, NULL, &err), -1);
    assert_int_equal(err.kind, ERROR_USAGE);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_int_equal(run_create(&runs[i], *state, &job, &err), 0);
    assert_int_equal(run_set_slurm_job(&runs[1], 17, &err), 0);

    assert_finds(*state, NULL, &runs[2]);
    assert_finds(*state, runs[0].id, &runs[0]);
    assert_finds(*state, "17", &runs[1]);
    const char *const strangers[] = {"0", "1", "17x", "..", ""};
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        assert_int_equal(run_find(&none, *state, strangers[i], &err), -1);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        run_close(&runs[i]);
}

static void keeps_an_error_that_names_a_path_in_latin_1(void **state)
{
    struct run run;
    struct error err;
    struct error failure;
    struct run_status status;
    assert_int_equal(run_create(&run, *state, &job, &err), 0);
    error_set(&failure, ERROR_DATA, "caf\xe9.csv:3: \"na\xc3\xafve\" \xc3");
    assert_int_equal(run_status_end(&run, RUN_FAILED, &failure, "time limit", &err), 0);
    assert_int_equal(run_status_load(&run, &status, &err), 0);
    assert_int_equal(status.state, RUN_FAILED);
    assert_int_equal(status.error.kind, ERROR_DATA);
    assert_string_equal(status.error.message, "caf.csv:3: \"na\xc3\xafve\" ");
    assert_string_equal(status.cause, "time limit");
    run_close(&run);
}

static void thins_scaling_points_but_keeps_the_ends_and_the_peak(void **state)
{
    (void)state;
    struct run_status status = {0};
    for (size_t i = 0; i < 10000; i++)
        run_status_scale(&status, (double)i, i == 1 ? 150 : 5 + i % 7);
    size_t peak = 0;
    for (size_t i = 0; i < status.scaling_count; i++)
        peak = MAX(peak, status.scaling[i].active);
    assert_int_equal(peak, 150);
    assert_true(status.scaling[0].t == 0 && status.scaling[status.scaling_count - 1].t == 9999);
}

static void keeps_to_slurms_cpus_and_memory(void **state)
{
    (void)state;
    setenv("SLURM_CPUS_ON_NODE", "1", 1);
    setenv("SLURM_MEM_PER_CPU", "100", 1);
    assert_int_equal(resources_cpus(), 1);
    assert_int_equal(resources_memory(), 100 << 20);
    assert_int_equal(resources_slots(64, 100 << 20), 1);
    assert_int_equal(resources_slots(64, 1 << 30), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(finds_runs_by_age_id_and_slurm_job, set_up, tear_down),
        cmocka_unit_test_setup_teardown(keeps_an_error_that_names_a_path_in_latin_1, set_up,
                                        tear_down),
        cmocka_unit_test(thins_scaling_points_but_keeps_the_ends_and_the_peak),
        cmocka_unit_test(keeps_to_slurms_cpus_and_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
