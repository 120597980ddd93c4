#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/wire.h"
#include "core/schedule/journal.h"
#include "tests/unit/unit.h"

enum { RESULTS = 6, VERSION_AT = 7 };

static const struct digest identity = {7, 9};

struct fixture {
    char path[32];
    struct buffer whole;    /* a journal of RESULTS results, flushed one by one */
    size_t ends[RESULTS];   /* its size after each */
    struct buffer expected; /* scratch */
    size_t seen;
    struct error err;
};

static struct bytes result_of(struct fixture *fixture, size_t index)
{
    fixture->expected.size = 0;
    buffer_format(&fixture->expected, "%*zu", (int)(index == RESULTS + 1 ? 700000 : index), index);
    return buffer_bytes(&fixture->expected);
}

static int result_check(void *arg, const struct journal_entry *entry, struct error *err)
{
    (void)err;
    struct fixture *fixture = arg;
    assert_int_equal(entry->task.low, fixture->seen);
    assert_true(bytes_equal(entry->result, result_of(fixture, fixture->seen++)));
    return 0;
}

/* Checks what the journal holds, adds the next result, and returns how many it held. */
static size_t resume(struct fixture *fixture, struct digest phase)
{
    struct journal *journal = journal_open(fixture->path, "run", &fixture->err);
    assert_non_null(journal);
    fixture->seen = 0;
    assert_int_equal(journal_begin(journal, phase, result_check, fixture, &fixture->err), 0);
    journal_add(journal, &(struct journal_entry){JOURNAL_RESULT,
                                                 {fixture->seen, 0},
                                                 .result = result_of(fixture, fixture->seen)});
    assert_int_equal(journal_flush(journal, &fixture->err), 0);
    journal_close(journal);
    return fixture->seen;
}

static void plant(struct fixture *fixture, size_t size)
{
    unlink(fixture->path);
    struct bytes bytes = {fixture->whole.data, size};
    assert_int_equal(file_replace(fixture->path, bytes, false, &fixture->err), 0);
}

static size_t results_within(const struct fixture *fixture, size_t size)
{
    size_t count = 0;
    while (count < RESULTS && fixture->ends[count] <= size)
        count++;
    return count;
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = memory_new(1, sizeof *fixture);
    snprintf(fixture->path, sizeof fixture->path, "/tmp/journal_test.XXXXXX");
    close(mkstemp(fixture->path));
    for (size_t i = 0; i < RESULTS; i++) {
        assert_int_equal(resume(fixture, identity), i);
        fixture->whole.size = 0;
        assert_int_equal(file_load(fixture->path, SIZE_MAX, &fixture->whole, &fixture->err), 0);
        fixture->ends[i] = fixture->whole.size;
    }
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    unlink(fixture->path);
    buffer_release(&fixture->whole);
    buffer_release(&fixture->expected);
    free(fixture);
    return 0;
}

static void goes_on_from_a_tear_at_any_byte(void **state)
{
    struct fixture *fixture = *state;
    for (size_t size = 0; size <= fixture->whole.size; size++) {
        plant(fixture, size);
        assert_int_equal(resume(fixture, identity), results_within(fixture, size));
        assert_int_equal(resume(fixture, identity), results_within(fixture, size) + 1);
    }
}

static void trusts_nothing_from_a_damaged_byte_on(void **state)
{
    struct fixture *fixture = *state;
    for (size_t at = VERSION_AT + 1; at < fixture->whole.size; at++) {
        fixture->whole.data[at] ^= 0x41;
        plant(fixture, fixture->whole.size);
        fixture->whole.data[at] ^= 0x41;
        assert_int_equal(resume(fixture, identity), results_within(fixture, at));
    }
}

static void keeps_interleaved_phases_and_large_results_apart(void **state)
{
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(resume(*state, (struct digest){7, 10}), i);
        assert_int_equal(resume(*state, identity), RESULTS + i);
    }
}

static int offset_check(void *arg, struct bytes result, uint64_t offset, struct error *err)
{
    (void)err;
    struct fixture *fixture = arg;
    struct wire in =
        wire_open((struct bytes){fixture->whole.data + offset, fixture->whole.size - offset});
    assert_true(bytes_equal(wire_get_bytes(&in), result));
    assert_true(bytes_equal(result, result_of(fixture, fixture->seen++)));
    return 0;
}

static void scans_up_to_a_write_in_progress_and_leaves_it(void **state)
{
    struct fixture *fixture = *state;
    struct stat info;
    plant(fixture, fixture->whole.size - 1);
    fixture->seen = 0;
    assert_int_equal(journal_scan(fixture->path, identity, offset_check, fixture, &fixture->err),
                     0);
    assert_int_equal(fixture->seen, RESULTS - 1);
    assert_true(stat(fixture->path, &info) == 0 && (size_t)info.st_size == fixture->whole.size - 1);
}

static void refuses_a_newer_version(void **state)
{
    struct fixture *fixture = *state;
    fixture->whole.data[VERSION_AT]++;
    plant(fixture, fixture->whole.size);
    assert_null(journal_open(fixture->path, "run", &fixture->err));
    assert_non_null(strstr(fixture->err.message, "newer fairway"));
}

#define WITH_JOURNAL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_JOURNAL(goes_on_from_a_tear_at_any_byte),
        WITH_JOURNAL(trusts_nothing_from_a_damaged_byte_on),
        WITH_JOURNAL(keeps_interleaved_phases_and_large_results_apart),
        WITH_JOURNAL(scans_up_to_a_write_in_progress_and_leaves_it),
        WITH_JOURNAL(refuses_a_newer_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
