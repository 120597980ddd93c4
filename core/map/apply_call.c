#include "core/map/apply_call.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/installation.h"

struct words {
    struct buffer list;
    struct arena arena;
};

bool apply_names_file(const char *source)
{
    return source && fnmatch("@(*/*|*.parquet|*.arrow)", source, FNM_EXTMATCH) == 0;
}

static void word_add(struct words *words, const char *word)
{
    buffer_append(&words->list, (const void *)&word, sizeof word);
}

static const char *value_text(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    const char *text = arena_format(arena, "%s", dumped);
    free(dumped);
    return text;
}

/* Name and value are one word, so that no value can pass for an option. */
static void option_add(struct words *words, const char *name, const char *value)
{
    word_add(words, arena_format(&words->arena, "--%s=%s", name, value));
}

static int options_add(struct words *words, const struct apply_call *call, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(call->options, name, value)
    {
        if (json_is_null(value))
            continue;
        if (strcmp(name, "params") == 0) {
            const char *file = arena_format(&words->arena, "@%s/params.json", call->scratch);
            TRY(file_replace(file + 1, bytes_of(value_text(&words->arena, value)), false, err));
            option_add(words, name, file);
        } else if (json_is_array(value)) {
            for (size_t i = 0; i < json_array_size(value); i++)
                option_add(words, name, value_text(&words->arena, json_array_get(value, i)));
        } else {
            option_add(words, name, value_text(&words->arena, value));
        }
    }
    return 0;
}

/* The child's stdin is a pipe that we never write to, and the kernel signals its end. Unlike
 * PR_SET_PDEATHSIG, that does not depend on the thread that started it. */
static int start_tethered(struct process *child, struct process_options options, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(err, "cannot make a pipe");
    options.in = ends[0];
    int result = process_start(child, &options, err);
    if (result == 0) {
        child->in = ends[1];
        fcntl(ends[0], F_SETOWN, child->pid);
        fcntl(ends[0], F_SETSIG, SIGTERM);
        fcntl(ends[0], F_SETFL, O_ASYNC);
    } else {
        close(ends[1]);
    }
    close(ends[0]);
    return result;
}

int apply_call_start(struct process *child, const struct apply_call *call, struct error *err)
{
    struct words words = {0};
    char *program = install_path("bin/fairway");
    word_add(&words, program);
    word_add(&words, "apply");
    word_add(&words, call->mode);
    word_add(&words, "--discard");
    int result = options_add(&words, call, err);
    word_add(&words, NULL);
    struct process_options options = {.argv = (const char *const *)(void *)words.list.data,
                                      .folder = call->folder,
                                      .out = call->out,
                                      .err = call->err,
                                      .keeps_mpi_env = true};
    if (result == 0)
        result = start_tethered(child, options, err);
    free(program);
    buffer_release(&words.list);
    arena_release(&words.arena);
    return result;
}
