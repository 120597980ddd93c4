#include "core/base/installation.h"
#include "core/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/unit/unit.h"

static void shell_capture(const char *script, struct process_options options,
                          struct capture *capture)
{
    struct error err;
    options.argv = (const char *[]){"sh", "-c", script, NULL};
    assert_int_equal(process_capture(&options, capture, &err), 0);
}

static void captures_both_streams_and_the_code(void **state)
{
    (void)state;
    struct capture capture = {.input = bytes_of("fed")};
    shell_capture("cat; pwd >&2; exit 3", (struct process_options){.folder = "/"}, &capture);
    assert_string_equal(buffer_string(&capture.out), "fed");
    assert_string_equal(buffer_string(&capture.err), "/\n");
    assert_string_equal(process_exit_text(capture.exit).text, "exited with code 3");
    capture_release(&capture);
}

static void keeps_output_within_the_limit(void **state)
{
    (void)state;
    struct capture capture = {.limit = 10};
    shell_capture("head -c 1000000 /dev/zero", (struct process_options){0}, &capture);
    assert_int_equal(capture.out.size, 10);
    assert_true(capture.truncated);
    assert_int_equal(capture.exit.code, 0);
    capture_release(&capture);
}

static void times_out(void **state)
{
    (void)state;
    struct capture capture = {.timeout = 0.05};
    shell_capture("sleep 100; true", (struct process_options){0}, &capture);
    assert_true(capture.timed_out);
    assert_int_equal(capture.exit.signal, SIGKILL);
    capture_release(&capture);
}

static void cleans_the_environment_and_descriptors(void **state)
{
    (void)state;
    setenv("PMIX_RANK", "1", 1);
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("DROPPED", "x", 1);
    assert_int_equal(dup2(STDERR_FILENO, 9), 9);
    const char *script = "echo $PMIX_RANK,$SLURM_JOB_ID,$DROPPED,$ADDED; test -e /dev/fd/9";
    struct process_options options = {.env = (const char *[]){"DROPPED", "ADDED=y", NULL}};
    struct capture capture = {0};
    shell_capture(script, options, &capture);
    assert_string_equal(buffer_string(&capture.out), ",7,,y\n");
    assert_int_equal(capture.exit.code, 1);
    options.keeps_mpi_env = true;
    shell_capture(script, options, &capture);
    assert_string_equal(buffer_string(&capture.out), "1,7,,y\n");
    capture_release(&capture);
    close(9);
}

/* The filter cannot be taken off, so this test comes last. */
static void closes_descriptors_on_an_old_kernel(void **state)
{
    enum { CLOSE_RANGE_CALL = 436 };
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CLOSE_RANGE_CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) < 0)
        skip();
    cleans_the_environment_and_descriptors(state);
}

static void talks_over_the_channel(void **state)
{
    (void)state;
    struct error err;
    struct process child;
    struct process_options options = {
        .argv = (const char *[]){"sh", "-c", "read -r x <&3; echo $x$x >&3", NULL},
        .has_channel = true};
    assert_int_equal(process_start(&child, &options, &err), 0);
    assert_false(process_wait(&child, 0));
    char reply[8] = "";
    assert_int_equal(write(child.channel, "a\n", 2), 2);
    assert_int_equal(read(child.channel, reply, sizeof reply - 1), 3);
    assert_string_equal(reply, "aa\n");
    assert_true(process_wait(&child, -1));
    process_release(&child);
}

static void names_a_missing_program(void **state)
{
    (void)state;
    struct error err;
    struct process child;
    struct process_options options = {.argv = (const char *[]){"no-such-program", NULL}};
    assert_int_equal(process_start(&child, &options, &err), -1);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(err.kind, ERROR_FAILED);
    assert_non_null(strstr(err.message, "no-such-program"));
    assert_null(helper_path("no-such-program"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(captures_both_streams_and_the_code),
        cmocka_unit_test(keeps_output_within_the_limit),
        cmocka_unit_test(times_out),
        cmocka_unit_test(cleans_the_environment_and_descriptors),
        cmocka_unit_test(talks_over_the_channel),
        cmocka_unit_test(names_a_missing_program),
        cmocka_unit_test(closes_descriptors_on_an_old_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
