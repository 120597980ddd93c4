#include "core/schedule/run_record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/wire.h"
#include "core/schedule/run_status.h"

#define RUNS_FOLDER ".fairway/runs"
#define JOB_FILE "job"
#define SLURM_JOB_FILE "slurm_job_id"

enum { JOB_VERSION = 1 };

char *run_path(const struct run *run, const char *name)
{
    return string_format("%s/%s", run->dir, name);
}

static void job_put(struct buffer *out, const struct run_job *job)
{
    wire_put(out, JOB_VERSION);
    wire_put_string(out, job->kind);
    wire_put_bytes(out, job->spec);
    wire_put(out, job->scaling.min);
    wire_put(out, job->scaling.max);
    wire_put(out, job->scaling.initial);
    wire_put(out, job->workers);
    wire_put(out, job->submitted);
    wire_put_bytes(out, job->launch);
}

static int job_decode(struct run *run, struct error *err)
{
    struct run_job *job = &run->job;
    struct wire in = wire_open(buffer_bytes(&run->stored));
    if (wire_get(&in) > JOB_VERSION)
        return error_set(err, ERROR_FAILED, "the run %s was made by a newer fairway", run->dir);
    job->kind = wire_get_string(&in);
    job->spec = wire_get_bytes(&in);
    job->scaling.min = wire_get(&in);
    job->scaling.max = wire_get(&in);
    job->scaling.initial = wire_get(&in);
    job->workers = wire_get(&in);
    job->submitted = wire_get(&in);
    job->launch = wire_get_bytes(&in);
    in.broken |= !job->kind;
    return wire_check(&in, run->dir, err);
}

/* The project is found from the folder's place, so a project can be moved with its runs. Links
 * are not resolved, since the folder of runs may be one. */
static int run_locate(struct run *run, const char *dir, struct error *err)
{
    char *here = dir[0] == '/' ? NULL : getcwd(NULL, 0);
    if (dir[0] != '/' && !here)
        return error_system(err, "cannot open the run %s", dir);
    run->dir = here ? string_format("%s/%s", here, dir) : string_copy(dir);
    free(here);
    run->id = path_name(run->dir);
    run->project_dir = string_copy(run->dir);
    for (int level = 0; level < 3; level++) {
        char *parent = path_parent(run->project_dir);
        free(run->project_dir);
        run->project_dir = parent;
    }
    return 0;
}

static int run_folder_create(struct run *run, const char *runs, struct error *err)
{
    TRY(folder_create(runs, err));
    for (;;) {
        struct timespec now;
        struct tm parts;
        char stamp[32];
        clock_gettime(CLOCK_REALTIME, &now);
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&now.tv_sec, &parts));
        char *dir = string_format("%s/%s-%06ld", runs, stamp, now.tv_nsec / 1000);
        int made = mkdir(dir, 0777);
        bool is_taken = made < 0 && errno == EEXIST;
        int result = made < 0 ? error_system(err, "cannot create the folder %s", dir)
                              : run_locate(run, dir, err);
        free(dir);
        if (!is_taken)
            return result;
    }
}

static int run_file_write(const struct run *run, const char *name, struct bytes bytes,
                          struct error *err)
{
    char *path = run_path(run, name);
    /* A submitted job may wait for days, and must outlast a crash of the login node. */
    int result = file_replace(path, bytes, run->job.submitted, err);
    free(path);
    return result;
}

int run_create(struct run *run, const char *project_dir, const struct run_job *job,
               struct error *err)
{
    *run = (struct run){0};
    job_put(&run->stored, job);
    char *runs = string_format("%s/" RUNS_FOLDER, project_dir);
    struct run_status status = {.state = RUN_PENDING, .created = clock_unix()};
    /* The job file comes last: run_find takes no folder without one. */
    bool failed = run_folder_create(run, runs, err) < 0 || job_decode(run, err) < 0 ||
                  run_status_save(run, &status, err) < 0 ||
                  run_file_write(run, JOB_FILE, buffer_bytes(&run->stored), err) < 0;
    free(runs);
    if (failed)
        run_close(run);
    return failed ? -1 : 0;
}

static uint64_t slurm_job_load(const char *dir)
{
    struct error ignored;
    struct buffer text = {0};
    char *path = string_format("%s/" SLURM_JOB_FILE, dir);
    uint64_t id =
        file_load(path, 64, &text, &ignored) < 0 ? 0 : strtoull(buffer_string(&text), NULL, 10);
    buffer_release(&text);
    free(path);
    return id;
}

int run_set_slurm_job(struct run *run, uint64_t slurm_job_id, struct error *err)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 "\n", slurm_job_id);
    run->slurm_job_id = slurm_job_id;
    return run_file_write(run, SLURM_JOB_FILE, bytes_of(text), err);
}

int run_open(struct run *run, const char *dir, struct error *err)
{
    *run = (struct run){0};
    TRY(run_locate(run, dir, err));
    run->slurm_job_id = slurm_job_load(run->dir);
    char *path = run_path(run, JOB_FILE);
    bool failed = file_load(path, SIZE_MAX, &run->stored, err) < 0 || job_decode(run, err) < 0;
    free(path);
    if (failed)
        run_close(run);
    return failed ? -1 : 0;
}

static bool run_is_whole(const char *dir)
{
    char *job = string_format("%s/" JOB_FILE, dir);
    bool is_whole = access(job, F_OK) == 0;
    free(job);
    return is_whole;
}

static bool run_matches(const char *dir, const char *name)
{
    if (!name || strcmp(name, path_name(dir)) == 0)
        return true;
    char *end;
    uint64_t slurm_job_id = strtoull(name, &end, 10);
    return !*end && slurm_job_id && slurm_job_id == slurm_job_load(dir);
}

/* Oldest first. Some may be still in the making. */
static int folders_list(const char *project_dir, struct arena *arena, struct string_list *dirs,
                        struct error *err)
{
    const char *runs = arena_format(arena, "%s/" RUNS_FOLDER, project_dir);
    struct dirent **entries = NULL;
    *dirs = (struct string_list){0};
    int count = scandir(runs, &entries, NULL, alphasort);
    if (count < 0)
        return errno == ENOENT ? 0 : error_system(err, "cannot list %s", runs);
    dirs->items = arena_new(arena, count, sizeof *dirs->items);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            dirs->items[dirs->count++] = arena_format(arena, "%s/%s", runs, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

int run_list(const char *project_dir, struct arena *arena, struct string_list *dirs,
             struct error *err)
{
    TRY(folders_list(project_dir, arena, dirs, err));
    size_t whole = 0;
    for (size_t i = 0; i < dirs->count; i++)
        if (run_is_whole(dirs->items[i]))
            dirs->items[whole++] = dirs->items[i];
    dirs->count = whole;
    return 0;
}

static int run_pick(struct run *run, struct string_list dirs, const char *project_dir,
                    const char *name, struct error *err)
{
    for (size_t i = dirs.count; i-- > 0;)
        if (run_matches(dirs.items[i], name) && run_is_whole(dirs.items[i]))
            return run_open(run, dirs.items[i], err);
    if (!name)
        return error_set(err, ERROR_USAGE, "nothing has been run in %s yet", project_dir);
    error_set(err, ERROR_USAGE, "no run or Slurm job is named \"%s\"", name);
    return error_hint(err, "the project's runs are the folders in %s/" RUNS_FOLDER, project_dir);
}

int run_find(struct run *run, const char *project_dir, const char *name, struct error *err)
{
    *run = (struct run){0};
    struct arena arena = {0};
    struct string_list dirs;
    int result = folders_list(project_dir, &arena, &dirs, err);
    if (result == 0)
        result = run_pick(run, dirs, project_dir, name, err);
    arena_release(&arena);
    return result;
}

void run_close(struct run *run)
{
    file_close(&run->events);
    buffer_release(&run->stored);
    free(run->dir);
    free(run->project_dir);
    *run = (struct run){0};
}

json_t *event_text(const char *text)
{
    size_t left = strlen(text);
    size_t room = left;
    char *in = (char *)text;
    char *clean = memory_new(left + 1, 1);
    char *out = clean;
    iconv_t converter = iconv_open("UTF-8//IGNORE", "UTF-8");
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    json_t *string = json_string(clean);
    free(clean);
    return string;
}

static int events_open(struct run *run, struct error *err)
{
    char *folder = string_format("%s/logs", run->project_dir);
    char *path = string_format("%s/fairway.jsonl", folder);
    bool failed = folder_create(folder, err) < 0 ||
                  file_open(&run->events, path, O_WRONLY | O_CREAT | O_APPEND, err) < 0;
    free(path);
    free(folder);
    return failed ? -1 : 0;
}

static json_t *time_text(void)
{
    struct timespec now;
    struct tm parts;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    return json_sprintf("%s.%03ldZ", stamp, now.tv_nsec / 1000000);
}

void run_event(struct run *run, const char *event, json_t *fields)
{
    json_t *object = json_pack("{so ss ss}", "time", time_text(), "run", run->id, "event", event);
    json_object_update_new(object, fields);
    char *text = json_dumps(object, JSON_REAL_PRECISION(9));
    char *line = string_format("%s\n", text);
    struct error ignored;
    if ((run->events.path || events_open(run, &ignored) == 0) &&
        file_write(&run->events, bytes_of(line), &ignored) < 0)
        file_close(&run->events);
    free(line);
    free(text);
    json_decref(object);
}
