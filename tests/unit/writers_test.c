/* What the assembly relies on in both writers. Other people's readers check the files themselves,
 * in tests/e2e. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/write/hdf5.h"
#include "core/write/parquet.h"
#include "tests/unit/unit.h"

enum { ROWS = 20000 };

static const struct field fields[] = {
    {"text", {.id = TYPE_STRING}},     {"bytes", {.id = TYPE_BINARY}},
    {"flag", {.id = TYPE_BOOLEAN}},    {"day", {.id = TYPE_DATE}},
    {"count", {.id = TYPE_UBIGINT}},   {"ratio", {.id = TYPE_DOUBLE}},
    {"sum", {.id = TYPE_DECIMAL, 38}},
};
static const struct schema schema = {fields, COUNT_OF(fields)};

/* Few values in the first half of the rows, and many in the second. */
static void fill_column(struct column *column, uint64_t *random)
{
    size_t width = type_width(column->type);
    column_set_null(column, 0, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        if (!random_below(random, 4))
            continue;
        uint128 value = random_below(random, row < ROWS / 2 ? 9 : 1 << 30);
        if (type_is_text(column->type))
            value = texts_add(&column->texts, bytes_of(size_text((uint64_t)value).text));
        if (column->type.id == TYPE_BOOLEAN)
            value %= 2;
        column->valid[row] = 1;
        memcpy((char *)column->values + row * width, &value, width);
    }
}

struct fixture {
    struct batch *batch;
    uint32_t all_rows[ROWS];
    char folder[32];
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = memory_new(1, sizeof *fixture);
    uint64_t random = 1;
    fixture->batch = batch_create(schema);
    batch_reserve(fixture->batch, ROWS);
    for (size_t i = 0; i < schema.count; i++)
        fill_column(&fixture->batch->columns[i], &random);
    fixture->batch->rows = ROWS;
    for (uint32_t row = 0; row < ROWS; row++)
        fixture->all_rows[row] = row;
    snprintf(fixture->folder, sizeof fixture->folder, "/tmp/fairway-test-XXXXXX");
    return mkdtemp(fixture->folder) ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    int result = folder_remove(fixture->folder, &err);
    batch_destroy(fixture->batch);
    free(fixture);
    return result;
}

static void a_row_group_depends_on_its_rows_alone(void **state)
{
    struct fixture *fixture = *state;
    uint64_t random = 2;
    struct error err;
    for (enum codec codec = CODEC_NONE; codec <= CODEC_LZ4; codec++) {
        struct parquet_encoder *used = parquet_encoder_create(schema, codec);
        for (int round = 0; round < 14; round++) {
            size_t count = 1 + random_below(&random, 2 << round);
            struct selection range = {NULL, random_below(&random, ROWS - count), count};
            struct selection list = {fixture->all_rows + range.first, 0, count};
            struct parquet_encoder *fresh = parquet_encoder_create(schema, codec);
            struct parquet_group a, b;
            assert_int_equal(parquet_encode(used, fixture->batch, range, &a, &err), 0);
            assert_int_equal(parquet_encode(fresh, fixture->batch, list, &b, &err), 0);
            assert_true(bytes_equal(a.data, b.data) && bytes_equal(a.metadata, b.metadata));
            parquet_encoder_destroy(fresh);
        }
        parquet_encoder_destroy(used);
    }
}

static void a_parquet_file_has_the_size_that_was_foretold(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    struct parquet_encoder *encoder = parquet_encoder_create(schema, CODEC_SNAPPY);
    struct parquet_footer *footer = parquet_footer_create(schema);
    struct parquet_group group;
    size_t foretold = parquet_file_overhead(schema);
    for (size_t row = 0; row < ROWS; row += 100) {
        struct selection rows = {NULL, row, 100};
        assert_int_equal(parquet_encode(encoder, fixture->batch, rows, &group, &err), 0);
        assert_int_equal(parquet_footer_add(footer, group.metadata, &err), 0);
        foretold += group.footer_bytes;
    }
    struct buffer out = {0};
    parquet_footer_finish(footer, &out);
    assert_in_range(strlen(PARQUET_MAGIC) + out.size, foretold - 8, foretold);

    group.metadata.size--;
    assert_int_equal(parquet_footer_add(footer, group.metadata, &err), -1);
    assert_int_equal(err.kind, ERROR_DAMAGED);
    buffer_release(&out);
    parquet_footer_destroy(footer);
    parquet_encoder_destroy(encoder);
}

struct hdf5_job {
    const struct batch *batch;
    struct selection rows;
    char path[64];
    struct hdf5_profile profile;
    struct error err;
    bool written;
};

static struct hdf5_job job_for(const struct fixture *fixture, const char *name)
{
    struct hdf5_job job = {.batch = fixture->batch, .rows.count = ROWS};
    snprintf(job.path, sizeof job.path, "%s/%s", fixture->folder, name);
    return job;
}

static void *write_hdf5(void *arg)
{
    struct hdf5_job *job = arg;
    struct hdf5_writer *writer = hdf5_writer_create(schema, CODEC_GZIP);
    struct buffer survey = {0};
    hdf5_survey(job->batch, schema.count, job->rows, &survey);
    job->written = hdf5_expect(writer, buffer_bytes(&survey), &job->err) == 0 &&
                   hdf5_open(writer, job->path, &job->err) == 0 &&
                   hdf5_append(writer, job->batch, job->rows, &job->err) == 0 &&
                   hdf5_finish(writer, &job->profile, &job->err) == 0;
    hdf5_writer_destroy(writer);
    buffer_release(&survey);
    return NULL;
}

static void hdf5_files_written_at_once_are_equal(void **state)
{
    struct fixture *fixture = *state;
    struct hdf5_job a = job_for(fixture, "a"), b = job_for(fixture, "b");
    b.rows.rows = fixture->all_rows;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, write_hdf5, &a), 0);
    write_hdf5(&b);
    pthread_join(thread, NULL);
    assert_true(a.written && b.written);

    struct buffer first = {0}, second = {0};
    assert_int_equal(file_load(a.path, SIZE_MAX, &first, &a.err), 0);
    assert_int_equal(file_load(b.path, SIZE_MAX, &second, &b.err), 0);
    assert_true(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    double profiled = 0;
    for (int step = 0; step < HDF5_PROFILE_STEPS; step++)
        profiled += a.profile.bytes[step];
    assert_in_range(profiled, first.size * 9 / 10, first.size * 11 / 10);
    assert_true(a.profile.bytes[0] < a.profile.bytes[HDF5_PROFILE_STEPS - 1]);
    buffer_release(&first);
    buffer_release(&second);
}

static void hdf5_says_why_it_cannot_create_a_file(void **state)
{
    struct hdf5_job job = job_for(*state, "missing/c");
    write_hdf5(&job);
    assert_false(job.written);
    assert_int_equal(job.err.kind, ERROR_SYSTEM);
    assert_non_null(strstr(job.err.message, "missing/c: No such file"));
}

/* The library loses some memory with each file that it fails to flush. */
const char *__lsan_default_suppressions(void) /* NOLINT: the name is LeakSanitizer's */
{
    return "leak:libhdf5";
}

static void hdf5_recovers_from_a_full_disk(void **state)
{
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    for (rlim_t size = 10; size < 1 << 20; size *= 10) {
        struct hdf5_job job = job_for(*state, "d");
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size / 2, usual.rlim_max});
        write_hdf5(&job);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(job.written);
        assert_non_null(strstr(job.err.message, "d: File too large"));
        unlink(job.path);
    }
    struct hdf5_job job = job_for(*state, "e");
    write_hdf5(&job);
    assert_true(job.written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_group_depends_on_its_rows_alone),
        cmocka_unit_test(a_parquet_file_has_the_size_that_was_foretold),
        cmocka_unit_test(hdf5_files_written_at_once_are_equal),
        cmocka_unit_test(hdf5_says_why_it_cannot_create_a_file),
        cmocka_unit_test(hdf5_recovers_from_a_full_disk),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
