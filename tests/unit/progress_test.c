#include <pty.h>
#include <unistd.h>

#include "core/schedule/progress.h"
#include "tests/unit/unit.h"

/* Shows a half-done phase at 0.1 s and twice at 10 s, ends it, and checks all that was written. */
static void assert_shows(int reader, int writer, const char *expected)
{
    struct progress progress = {"t: x", {40, 40 << 20}, {20, 20 << 20}, .reused = {10, 10 << 20}};
    int saved = dup(STDERR_FILENO);
    dup2(writer, STDERR_FILENO);
    progress_start(&progress, 0);
    progress_show(&progress, 8, 0.1);
    progress_show(&progress, 8, 10);
    progress_show(&progress, 8, 10);
    progress_end(&progress);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(writer);

    char text[256] = {0};
    size_t size = 0;
    for (ssize_t got; (got = read(reader, text + size, sizeof text - 1 - size)) > 0;)
        size += (size_t)got;
    close(reader);
    assert_string_equal(text, expected);
}

static void prints_plain_lines_to_a_log(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_shows(ends[0], ends[1],
                 "fairway: t: x: 50%, 20 of 40 tasks, 1.0 MiB/s, 20 s left, 8 workers\n");
}

static void draws_a_bar_that_fits_a_terminal_and_clears_it(void **state)
{
    (void)state;
    int reader;
    int writer;
    assert_int_equal(openpty(&reader, &writer, NULL, NULL, &(struct winsize){.ws_col = 71}), 0);
    assert_shows(reader, writer,
                 "\rt: x [#####-----] 50%, 20 of 40 tasks, 1.0 MiB/s, 20 s left, 8 workers\033[K"
                 "\r\033[K");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_plain_lines_to_a_log),
        cmocka_unit_test(draws_a_bar_that_fits_a_terminal_and_clears_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
