#include "core/ingest/convert/preprocess.h"

#include "core/base/file.h"
#include "core/base/warden.h"
#include "core/ingest/convert/portion.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STOP_POLL_SECONDS 0.1

struct preprocessor {
    const struct task_env *env;
    const struct table_config *table;
    struct warden warden;
    struct arena arena;
};

static void *preprocessor_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)err;
    struct preprocessor *preprocessor = memory_new(1, sizeof *preprocessor);
    struct wire in = wire_open(context);
    preprocessor->env = env;
    preprocessor->table = table_config_get(&in, &preprocessor->arena);
    return preprocessor;
}

static void preprocessor_close(void *state)
{
    struct preprocessor *preprocessor = state;
    warden_release(&preprocessor->warden);
    arena_release(&preprocessor->arena);
    free(state);
}

static int run_program(struct preprocessor *preprocessor, const char *input, int out,
                       struct error *err)
{
    const struct table_config *table = preprocessor->table;
    struct process_options options = {.argv = (const char *[]){table->preprocess, input, NULL},
                                      .folder = table->project_dir,
                                      .in = STREAM_NULL,
                                      .out = out,
                                      .warden = &preprocessor->warden};
    struct process child;
    TRY(process_start(&child, &options, err));
    int result = 0;
    while (result == 0 && !process_wait(&child, STOP_POLL_SECONDS))
        result = task_check_stop(preprocessor->env, err);
    *preprocessor->env->children =
        (struct child_usage){child.exit.cpu_seconds, child.exit.peak_memory_bytes};
    if (result == 0 && child.exit.code != 0) {
        error_set(err, ERROR_FAILED, "%s %s", path_within(table->preprocess, table->project_dir),
                  process_exit_text(child.exit).text);
        result = place_error(table, input, NULL, 0, err);
    }
    process_release(&child);
    return result;
}

static int make_output(struct preprocessor *preprocessor, const char *input, const char *output,
                       struct error *err)
{
    char *draft = string_format("%s.%016" PRIx64, output, unique_number());
    struct file file = {0};
    int result = -1;
    if (file_open(&file, draft, O_WRONLY | O_CREAT | O_EXCL, err) == 0 &&
        run_program(preprocessor, input, file.fd, err) == 0 && file_sync(&file, err) == 0 &&
        file_finish(&file, err) == 0)
        result = rename(draft, output) < 0 ? error_system(err, "cannot rename %s", draft) : 0;
    file_close(&file);
    unlink(draft);
    free(draft);
    return result;
}

static int preprocessor_run(void *state, struct bytes task, struct buffer *result,
                            struct error *err)
{
    struct wire in = wire_open(task);
    const char *input = wire_get_string(&in);
    const char *output = wire_get_string(&in);
    TRY(wire_check(&in, "a preprocess task", err));
    if (access(output, F_OK) < 0)
        TRY(make_output(state, input, output, err));
    struct stat info;
    if (stat(output, &info) < 0)
        return error_system(err, "cannot read %s", output);
    wire_put(result, (uint64_t)info.st_size);
    wire_put_signed(result, time_ns(info.st_mtim));
    return 0;
}

const struct task_kind preprocess_task_kind = {"preprocess", preprocessor_open, preprocessor_run,
                                               preprocessor_close};

static struct input_file *file_of(const struct preprocess_request *request, size_t index)
{
    return &request->files[request->chosen[index]];
}

static void describe_task(void *arg, size_t index, struct buffer *task)
{
    wire_put_string(task, file_of(arg, index)->path);
    wire_put_string(task, file_of(arg, index)->content);
}

static int commit_task(void *arg, size_t index, struct bytes result, struct error *err)
{
    struct wire in = wire_open(result);
    file_of(arg, index)->size = wire_get(&in);
    file_of(arg, index)->modified_ns = wire_get_signed(&in);
    return wire_check(&in, "a preprocess task's result", err);
}

static void name_task(void *arg, size_t index, struct buffer *out)
{
    const struct preprocess_request *request = arg;
    place_put(out, request->table, file_of(request, index)->path, NULL, 0);
}

int preprocess_inputs(struct pool *pool, const struct preprocess_request *request,
                      struct arena *arena, struct error *err)
{
    TRY(folder_create(request->folder, err));
    struct buffer bytes = {0};
    for (size_t i = 0; i < request->chosen_count; i++) {
        bytes.size = 0;
        input_file_put(&bytes, file_of(request, i));
        struct digest version = digest_bytes(buffer_bytes(&bytes));
        file_of(request, i)->content = arena_format(arena, "%s/%016" PRIx64 "%016" PRIx64,
                                                    request->folder, version.high, version.low);
    }
    bytes.size = 0;
    table_config_put(&bytes, request->table);
    struct phase phase = {
        .label = arena_format(arena, "%s: preprocess", request->table->name),
        .kind = &preprocess_task_kind,
        .context = buffer_bytes(&bytes),
        .task_count = request->chosen_count,
        .arg = (void *)request,
        .describe = describe_task,
        .commit = commit_task,
        .name = name_task,
        .has_side_effects = true,
    };
    int result = pool_run(pool, &phase, err);
    buffer_release(&bytes);
    return result;
}
