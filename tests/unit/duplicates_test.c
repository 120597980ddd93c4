#include "tests/unit/unit.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/ingest/check/duplicates.h"

enum { FILES = 3, KEYS_PER_FILE = 40000, DISTINCT = 1000000, DEAD_KEYS = 100 };

/* Key files, and what a plain array says of the same keys. */
struct sample {
    char *folder;
    struct key_span spans[FILES];
    struct duplicates expected;
    struct error err;
};

static void sample_add(struct sample *sample, struct key_writer *writer, uint64_t number,
                       uint64_t position)
{
    /* Some keys are long, and those differ only at their ends. */
    char key[400] = {0};
    size_t size = number % 10 ? sizeof number : sizeof key;
    memcpy(key + size - sizeof number, &number, sizeof number);
    assert_int_equal(
        key_writer_add(writer, (struct key_entry){{key, size}, position}, &sample->err), 0);
}

static int sample_create(void **state)
{
    struct sample *sample = *state = memory_new(1, sizeof *sample);
    sample->folder = mkdtemp(string_copy("/tmp/fairway-keys-XXXXXX"));
    struct key_writer writer = {.folder = sample->folder};
    uint64_t seed = 1, ordinal = 0, *first = memory_new(DISTINCT, sizeof *first);
    for (size_t file = 0; file < FILES; file++) {
        for (uint64_t position = 1; position <= DEAD_KEYS; position++)
            sample_add(sample, &writer, 7, position);
        /* The files are searched in the reverse of their rows' order. */
        sample->spans[FILES - 1 - file] =
            (struct key_span){writer.id, DEAD_KEYS, KEYS_PER_FILE, .ordinal_base = ordinal};
        for (uint64_t line = 1; line <= KEYS_PER_FILE; line++) {
            uint64_t number = random_below(&seed, DISTINCT);
            sample_add(sample, &writer, number, DEAD_KEYS + line);
            ordinal++;
            if (!first[number])
                first[number] = ordinal;
            else if (sample->expected.repeats++ < MAX_PLACES)
                sample->expected.first[sample->expected.shown++] =
                    (struct repeat){ordinal, .first_ordinal = first[number]};
        }
        assert_int_equal(key_writer_finish(&writer, false, &sample->err), 0);
    }
    key_writer_release(&writer);
    free(first);
    return 0;
}

static int sample_destroy(void **state)
{
    struct sample *sample = *state;
    int status = folder_remove(sample->folder, &sample->err);
    free(sample->folder);
    free(sample);
    return status;
}

static int sample_search(struct sample *sample, unsigned step, uint64_t memory,
                         struct duplicates *found)
{
    struct key_sources sources = {sample->folder, .spans = sample->spans, .span_count = FILES};
    atomic_bool stop = false;
    struct task_env env = {.memory_bytes = memory, .stop = &stop};
    for (unsigned first = 0; first < KEY_BUCKETS; first += step)
        TRY(duplicates_find(&sources, (struct bucket_range){first, first + step}, &env, found,
                            &sample->err));
    return 0;
}

static void assert_search_is_exact(struct sample *sample, unsigned step, uint64_t memory)
{
    struct duplicates found = {0};
    assert_int_equal(sample_search(sample, step, memory, &found), 0);
    assert_int_equal(found.keys, FILES * KEYS_PER_FILE);
    assert_int_equal(found.repeats, sample->expected.repeats);
    assert_int_equal(found.shown, MAX_PLACES);
    for (size_t i = 0; i < MAX_PLACES; i++) {
        assert_int_equal(found.first[i].ordinal, sample->expected.first[i].ordinal);
        assert_int_equal(found.first[i].first_ordinal, sample->expected.first[i].first_ordinal);
    }
}

static void any_cut_into_tasks_finds_the_same(void **state)
{
    assert_search_is_exact(*state, KEY_BUCKETS, 1 << 30);
    assert_search_is_exact(*state, 1, 1 << 30);
}

static void little_memory_finds_the_same_and_leaves_no_scratch(void **state)
{
    struct sample *sample = *state;
    assert_search_is_exact(sample, KEY_BUCKETS, 1 << 20);
    /* Here a few of the finer buckets overflow in their turn. */
    assert_search_is_exact(sample, KEY_BUCKETS, 140 << 10);
    size_t files = 0;
    DIR *folder = opendir(sample->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        files += key_file_id(entry->d_name) != 0;
    assert_true(folder && closedir(folder) == 0);
    assert_int_equal(files, FILES);
}

static void damage_is_noticed(void **state)
{
    struct sample *sample = *state;
    char *path = key_file_path(sample->folder, sample->spans[1].file);
    struct file file;
    assert_int_equal(file_open(&file, path, O_WRONLY, &sample->err), 0);
    assert_int_equal(pwrite(file.fd, "damage", 6, 100000), 6);
    file_close(&file);
    free(path);
    assert_int_equal(sample_search(sample, KEY_BUCKETS, 1 << 30, &(struct duplicates){0}), -1);
    assert_int_equal(sample->err.kind, ERROR_DAMAGED);
}

#define WITH_SAMPLE(test) cmocka_unit_test_setup_teardown(test, sample_create, sample_destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLE(any_cut_into_tasks_finds_the_same),
        WITH_SAMPLE(little_memory_finds_the_same_and_leaves_no_scratch),
        WITH_SAMPLE(damage_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
