#include "core/config/paths.h"

#include <ctype.h>
#include <limits.h>
#include <pwd.h>

#include "core/base/buffer.h"

static int append_variable(struct buffer *out, const char *name, struct error *err)
{
    /* An empty one would turn $SCRATCH/data into /data. */
    const char *value = getenv(name);
    if (!value || !*value)
        return error_set(err, ERROR_USAGE, "the variable $%s is %s (for a dollar sign, write $$)",
                         name, value ? "empty" : "not set");
    buffer_append(out, value, strlen(value));
    return 0;
}

static int append_home(struct buffer *out, const char *user, struct error *err)
{
    if (!*user)
        return append_variable(out, "HOME", err);
    const struct passwd *account = getpwnam(user);
    if (!account)
        return error_set(err, ERROR_USAGE, "there is no user %s (for a file, write ./~%s)", user,
                         user);
    buffer_append(out, account->pw_dir, strlen(account->pw_dir));
    return 0;
}

static size_t variable_name_size(const char *text)
{
    size_t size = 0;
    while (isalpha((unsigned char)text[size]) || text[size] == '_' ||
           (size > 0 && isdigit((unsigned char)text[size])))
        size++;
    return size;
}

static int expand(struct arena *arena, const char *path, struct buffer *out, struct error *err)
{
    if (*path == '~') {
        size_t size = strcspn(path, "/");
        TRY(append_home(out, arena_copy(arena, path + 1, size - 1), err));
        path += size;
    }
    while (*path && out->size < PATH_MAX) {
        bool braced = path[0] == '$' && path[1] == '{';
        const char *name = path + 1 + braced;
        size_t size = *path == '$' ? variable_name_size(name) : 0;
        if (braced && (size == 0 || name[size] != '}'))
            return error_set(err, ERROR_USAGE, "expected a variable's name and } after ${");
        if (size > 0) {
            TRY(append_variable(out, arena_copy(arena, name, size), err));
            path = name + size + braced;
        } else {
            buffer_append_byte(out, *path);
            path += path[0] == '$' && path[1] == '$' ? 2 : 1;
        }
    }
    if (out->size == 0 || out->size >= PATH_MAX)
        return error_set(err, ERROR_USAGE, "the path is %s", out->size ? "too long" : "empty");
    return 0;
}

const char *path_expand(struct arena *arena, const char *path, struct error *err)
{
    struct buffer out = {0};
    const char *expanded =
        expand(arena, path, &out, err) == 0 ? arena_copy(arena, out.data, out.size) : NULL;
    buffer_release(&out);
    return expanded;
}

/* The root folder is the empty path here. */
static void step_up(struct buffer *path)
{
    char real[PATH_MAX];
    if (realpath(buffer_string(path), real)) {
        path->size = 0;
        buffer_append(path, real, strlen(real));
    }
    while (path->size > 0 && path->data[--path->size] != '/')
        continue;
}

static void step_along(struct buffer *path, const char *steps)
{
    while (*(steps += strspn(steps, "/"))) {
        struct bytes step = {steps, strcspn(steps, "/")};
        if (bytes_equal(step, bytes_of("..")))
            step_up(path);
        else if (!bytes_equal(step, bytes_of(".")))
            buffer_format(path, "/%.*s", BYTES_ARG(step));
        steps += step.size;
    }
}

const char *path_absolute(struct arena *arena, const char *folder, const char *path)
{
    struct buffer out = {0};
    if (*path != '/')
        step_along(&out, folder);
    step_along(&out, path);
    const char *absolute = out.size ? arena_copy(arena, out.data, out.size) : "/";
    buffer_release(&out);
    return absolute;
}

const char *path_real(struct arena *arena, const char *path)
{
    char real[PATH_MAX] = "/";
    char *head = string_copy(path);
    while (*head && !realpath(head, real))
        *strrchr(head, '/') = '\0';
    const char *rest = path + strlen(head);
    const char *whole = path_absolute(arena, *head ? real : "/", rest + strspn(rest, "/"));
    free(head);
    return whole;
}

const char *path_in_state(struct arena *arena, const char *name, struct error *err)
{
    const char *state = getenv("XDG_STATE_HOME");
    if (!state || *state != '/')
        state = path_expand(arena, "~/.local/state", err);
    return state ? arena_format(arena, "%s/fairway/%s", state, name) : NULL;
}
