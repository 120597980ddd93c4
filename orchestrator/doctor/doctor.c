#include <stdarg.h>
#include <unistd.h>

#include "orchestrator/command.h"
#include "orchestrator/doctor/checks.h"

enum { PROGRAM_SECONDS = 30, TEXT_COLUMN = 16 };

static const struct {
    const char *name;
    check *run;
} checks[] = {
    {"config", check_config},     {"folders", check_folders}, {"DuckDB", check_duckdb},
    {"Python", check_python},     {"MPI", check_mpi},         {"Slurm", check_slurm},
    {"libslurm", check_libslurm}, {"sizes", check_sizes},     {"PMIx", check_pmix},
    {"launch", check_launch},
};

int finding_set(struct error *finding, enum health health, const char *fix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
    snprintf(finding->hint, sizeof finding->hint, "%s", fix ? fix : "");
    return health;
}

const char *output_text(struct buffer *output)
{
    while (output->size && output->data[output->size - 1] == '\n')
        output->size--;
    return buffer_string(output);
}

static void finding_print(const char *name, enum health health, const struct error *finding)
{
    static const char *const words[] = {"FAIL", "ok", "note", "-"};
    printf("%-6s%-10s", words[health - HEALTH_BROKEN], name);
    for (const char *at = finding->message; *at; at++)
        printf("%c%*s", *at, *at == '\n' ? TEXT_COLUMN : 0, "");
    putchar('\n');
    if (finding->hint[0])
        printf("%*sfix: %s\n", TEXT_COLUMN, "", finding->hint);
    fflush(stdout); /* the next check may take a while */
}

static int doctor_run(const struct options *options, struct error *err)
{
    struct checkup checkup = {.options = options, .capture.timeout = PROGRAM_SECONDS};
    size_t broken = 0;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct error finding = {0};
        enum health health = (enum health)checks[i].run(&checkup, &finding);
        finding_print(checks[i].name, health, &finding);
        broken += health == HEALTH_BROKEN;
    }
    for (size_t i = 0; i < checkup.markers.count; i++)
        unlink(checkup.markers.items[i]);
    config_destroy(checkup.config);
    capture_release(&checkup.capture);
    arena_release(&checkup.arena);
    return broken ? error_set(err, ERROR_FAILED, "%zu check%s failed", broken, plural(broken)) : 0;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check this machine or cluster, and say how to fix what is wrong",
    .description =
        "Checks the site's config and the project's, the output folders, DuckDB, Python, MPI, "
        "Slurm's controller, libslurm's version, the default sizes and PMIx. A part that is "
        "merely absent gets a note; the exit code is 1 if a check fails.\n"
        "--launch also submits a small job on two nodes, with the setup lines and launcher of a "
        "real one, and waits for it.",
    .options = (const enum option_id[]){OPTION_LAUNCH, OPTION_CONFIG, OPTION_ACCOUNT,
                                        OPTION_PARTITION, OPTION_QOS, OPTION_SLURM_ARG, OPTION_END},
    .examples = (const struct example[]){{"doctor", "the checks that need no job"},
                                         {"doctor --launch --partition debug",
                                          "prove that MPI starts, and that nodes see the output"},
                                         {0}},
    .run = doctor_run,
};
