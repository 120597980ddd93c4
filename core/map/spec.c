#include "core/map/spec.h"

#include <fnmatch.h>

#include "core/base/file.h"
#include "core/config/paths.h"

enum { SPEC_VERSION = 1, MAX_SOURCE_BYTES = 1 << 30 };

void user_function_put(struct buffer *out, const struct user_function *function)
{
    wire_put_string(out, function->path);
    wire_put_string(out, function->name);
    wire_put_bytes(out, function->source);
    wire_put_string(out, function->params);
    wire_put_string(out, function->python);
}

struct user_function user_function_get(struct wire *in)
{
    struct user_function function;
    function.path = wire_get_string(in);
    function.name = wire_get_string(in);
    function.source = wire_get_bytes(in);
    function.params = wire_get_string(in);
    function.python = wire_get_string(in);
    return function;
}

void map_spec_put(struct buffer *out, const struct map_spec *spec)
{
    wire_put(out, SPEC_VERSION);
    wire_put_string(out, spec->work);
    wire_put(out, spec->identity.low);
    wire_put(out, spec->identity.high);
    wire_put_string(out, spec->folder);
    user_function_put(out, &spec->function);
    wire_put(out, spec->max_retry);
    wire_put_double(out, spec->timeout);
    wire_put(out, spec->max_running);
    wire_put_string(out, spec->apply);
    wire_put(out, spec->has_groups);
    wire_put(out, spec->has_one_task);
    wire_put_string(out, spec->temp_dir);
    wire_put_string(out, spec->figure_dir);
    wire_put_string(out, spec->level);
    wire_put(out, spec->level_jobs);
    string_list_put(out, spec->launch_words);
}

int map_spec_get(struct map_spec *spec, struct bytes bytes, struct arena *arena, struct error *err)
{
    struct wire in = wire_open(bytes);
    if (wire_get(&in) > SPEC_VERSION)
        return error_set(err, ERROR_FAILED, "the run was made by a newer fairway");
    spec->work = wire_get_string(&in);
    spec->identity.low = wire_get(&in);
    spec->identity.high = wire_get(&in);
    spec->folder = wire_get_string(&in);
    spec->function = user_function_get(&in);
    spec->max_retry = (unsigned)wire_get(&in);
    spec->timeout = wire_get_double(&in);
    spec->max_running = wire_get(&in);
    spec->apply = wire_get_string(&in);
    spec->has_groups = wire_get(&in);
    spec->has_one_task = wire_get(&in);
    spec->temp_dir = wire_get_string(&in);
    spec->figure_dir = wire_get_string(&in);
    spec->level = wire_get_string(&in);
    spec->level_jobs = wire_get(&in);
    spec->launch_words = string_list_get(&in, arena);
    return wire_check(&in, "the run's job", err);
}

int user_function_read(struct user_function *function, struct arena *arena, struct error *err)
{
    struct buffer source = {0};
    int result = file_load(function->path, MAX_SOURCE_BYTES, &source, err);
    if (result < 0)
        err->kind = ERROR_USAGE;
    function->source =
        (struct bytes){arena_copy(arena, buffer_bytes(&source).data, source.size), source.size};
    buffer_release(&source);
    return result;
}

int user_function_load(struct user_function *function, const char *text, const char *folder,
                       struct arena *arena, struct error *err)
{
    *function = (struct user_function){.python = user_python()};
    const char *colon = strrchr(text, ':');
    if (fnmatch("*.pickle", text, 0) == 0) {
        function->path = path_absolute(arena, folder, text);
    } else if (colon && colon > text && colon[1]) {
        function->path = path_absolute(arena, folder, arena_copy(arena, text, colon - text));
        function->name = colon + 1;
    } else {
        return error_set(err, ERROR_USAGE, "expected a function as FILE.py:NAME, not %s",
                         quoted_text(bytes_of(text)).text);
    }
    return user_function_read(function, arena, err);
}
