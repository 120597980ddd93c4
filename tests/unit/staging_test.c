#include <fcntl.h>
#include <unistd.h>

#include "core/ingest/assemble/staging.h"
#include "tests/unit/unit.h"

static void assert_damaged(struct staging_reader *reader, const struct extent *extents,
                           size_t count)
{
    struct buffer out = {0};
    struct error err;
    staging_reader_close(reader);
    assert_int_equal(staging_read(reader, extents, count, &out, &err), -1);
    assert_int_equal(err.kind, ERROR_DAMAGED);
    assert_int_equal(out.size, 0);
    assert_int_equal(staging_copy(reader, extents[count - 1], &out, NULL, &err), -1);
    assert_int_equal(err.kind, ERROR_DAMAGED);
    buffer_release(&out);
}

static void changed_cut_and_missing_files_are_damage(void **state)
{
    (void)state;
    char folder[] = "staging-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct table_layout layout = {.staging_dir = folder};
    struct staging_writer writer = {.layout = &layout};
    struct staging_reader reader = {.staging_dir = folder};
    struct extent extents[2];
    struct buffer out = {0};
    struct error err;
    assert_int_equal(staging_append(&writer, bytes_of("first"), &extents[0], &err), 0);
    assert_int_equal(staging_append(&writer, bytes_of("second"), &extents[1], &err), 0);
    assert_int_equal(staging_finish(&writer, &err), 0);
    assert_int_equal(staging_read(&reader, extents, 2, &out, &err), 0);
    assert_string_equal(buffer_string(&out), "firstsecond");

    int fd = open(reader.file.path, O_WRONLY);
    assert_int_equal(pwrite(fd, "S", 1, 5), 1);
    assert_damaged(&reader, extents, 2);
    assert_int_equal(ftruncate(fd, 4), 0);
    assert_damaged(&reader, extents, 1);
    close(fd);
    staging_remove(folder, extents->file);
    assert_damaged(&reader, extents, 1);

    assert_int_equal(staging_append(&writer, bytes_of("unwanted"), &extents[0], &err), 0);
    staging_abandon(&writer);
    assert_int_equal(rmdir(folder), 0);
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changed_cut_and_missing_files_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
