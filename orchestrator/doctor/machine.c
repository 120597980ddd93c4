/* The checks that need no cluster. */
#include <inttypes.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/installation.h"
#include "core/map/spec.h"
#include "core/sql/session.h"
#include "mpi_worker/contract.h"
#include "orchestrator/doctor/checks.h"

#define REBUILD "load the modules that fairway was built with, or build it again"

extern const char python_check[];

int check_config(struct checkup *checkup, struct error *finding)
{
    struct config *place = options_load_config(checkup->options, NEED_FOLDER, finding);
    if (place)
        checkup->config = options_load_config(checkup->options,
                                              place->path ? NEED_TABLES : NEED_SETTINGS, finding);
    config_destroy(place);
    const struct config *config = checkup->config;
    if (!config)
        return finding->hint[0] ? -1 : error_hint(finding, "correct the file, and check again");
    return finding_set(finding, HEALTH_GOOD, NULL, "project: %s\nsite: %s",
                       config->path ? config->path : "none",
                       config->site_path ? config->site_path : "none");
}

/* Makes no folder: one that is missing is judged by the nearest above it. */
static int marker_add(struct checkup *checkup, const char *folder, struct error *finding)
{
    struct arena *arena = &checkup->arena;
    char *nearest = arena_format(arena, "%s/", folder);
    while (access(nearest, F_OK) < 0 && nearest[1]) {
        nearest[strlen(nearest) - 1] = '\0';
        strrchr(nearest, '/')[1] = '\0';
    }
    struct string_list *markers = &checkup->markers;
    for (size_t i = 0; i < markers->count; i++)
        if (bytes_equal(bytes_of(nearest),
                        (struct bytes){markers->items[i],
                                       path_name(markers->items[i]) - markers->items[i]}))
            return 0;
    char *path = arena_format(arena, "%s.doctor-%016" PRIx64, nearest, unique_number());
    if (file_replace(path, bytes_of("\n"), true, finding) < 0) {
        error_prefix(finding, "cannot write to %s", folder);
        return error_hint(finding, "get write access and free space there, or name another "
                                   "folder under storage: in the config");
    }
    markers->items[markers->count++] = path;
    return 0;
}

int check_folders(struct checkup *checkup, struct error *finding)
{
    const struct config *config = checkup->config;
    if (!config)
        return finding_set(finding, HEALTH_NOT_CHECKED, NULL, "needs the config");
    checkup->markers.items =
        arena_new(&checkup->arena, 2 + 3 * config->table_count, sizeof(char *));
    TRY(marker_add(checkup, config->project_dir, finding));
    TRY(marker_add(checkup, config->temp_dir, finding));
    for (size_t i = 0; i < config->table_count; i++) {
        TRY(marker_add(checkup, config->tables[i].processed_dir, finding));
        TRY(marker_add(checkup, config->tables[i].curated_dir, finding));
        TRY(marker_add(checkup, config->tables[i].temp_dir, finding));
    }
    return finding_set(finding, HEALTH_GOOD, NULL, "the project's folders can be written to");
}

int check_mpi(struct checkup *checkup, struct error *finding)
{
    char *program = helper_path(MPI_PROGRAM_NAME);
    if (!program)
        return finding_set(finding, HEALTH_LACKING, "install Open MPI, and build fairway again",
                           "not in this build, so a job runs on one node");
    struct capture *capture = &checkup->capture;
    struct process_options options = {.argv = (const char *[]){program, "--help", NULL}};
    int result = process_capture(&options, capture, finding);
    free(program);
    if (result < 0)
        return error_hint(finding, REBUILD);
    if (!strstr(buffer_string(&capture->err), "usage: " MPI_PROGRAM_NAME))
        return finding_set(finding, HEALTH_BROKEN, REBUILD, MPI_PROGRAM_NAME " %s: %s",
                           process_exit_text(capture->exit).text, output_text(&capture->err));
    checkup->has_mpi = true;
    options.argv = (const char *[]){"mpirun", "--version", NULL};
    if (process_capture(&options, capture, finding) < 0 || capture->exit.code)
        return finding_set(finding, HEALTH_LACKING, "load the MPI module, or install openmpi-bin",
                           "the engine loads, but outside a Slurm job it needs mpirun on PATH");
    const char *version = buffer_string(&capture->out);
    return finding_set(finding, HEALTH_GOOD, NULL, "the engine loads; %.*s",
                       (int)strcspn(version, "\n"), version);
}

static int duckdb_ask(struct sql_session *session, struct error *finding)
{
    TRY(sql_query(session, "SELECT version()", finding));
    TRY(sql_next(session, finding));
    const struct cell *version = sql_column(session, 0).values;
    return finding_set(finding, HEALTH_GOOD, NULL, "%.*s answers", (int)version->size,
                       session->message.data + version->start);
}

int check_duckdb(struct checkup *checkup, struct error *finding)
{
    (void)checkup;
    struct sql_session session = {.purpose = "running SQL or reading JSON and Parquet",
                                  .limits = {.threads = 1, .memory_bytes = 64 << 20}};
    if (sql_check_available(session.purpose, finding) < 0)
        return HEALTH_LACKING;
    int health = duckdb_ask(&session, finding);
    sql_release(&session);
    return health < 0 ? error_hint(finding, "install fairway again, with all of libexec/") : health;
}

int check_python(struct checkup *checkup, struct error *finding)
{
    enum { LACKS_PACKAGES = 3 };
    const char *fix = "for map --udf and apply, install fairway's Python package, and put that "
                      "Python on PATH or name it in $FAIRWAY_PYTHON";
    struct capture *capture = &checkup->capture;
    struct process_options options = {
        .argv = (const char *[]){user_python(), "-c", python_check, NULL}};
    if (process_capture(&options, capture, finding) < 0) {
        error_hint(finding, "%s", fix);
        return strcmp(user_python(), DEFAULT_PYTHON) == 0 ? HEALTH_LACKING : HEALTH_BROKEN;
    }
    if (capture->exit.code == 0)
        return finding_set(finding, HEALTH_GOOD, NULL, "%s", output_text(&capture->out));
    if (capture->exit.code == LACKS_PACKAGES)
        return finding_set(finding, HEALTH_LACKING, fix, "%s", output_text(&capture->out));
    return finding_set(finding, HEALTH_BROKEN, fix, "%s %s: %s", user_python(),
                       process_exit_text(capture->exit).text, output_text(&capture->err));
}
