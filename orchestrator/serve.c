#include <inttypes.h>
#include <unistd.h>

#include "core/base/installation.h"
#include "core/config/paths.h"
#include "orchestrator/command.h"

#define HELPER "fairway-serve"

/* In the order that the helper takes them. */
static const struct {
    enum option_id id;
    uint64_t usual, most;
} numbers[] = {{OPTION_PORT, 0, UINT16_MAX}, {OPTION_MAX_JOBS, 8, 32}, {OPTION_IDLE, 10, 3600}};

/* Returns only on failure. */
static int helper_become(const char *helper, const struct options *options, struct arena *arena,
                         struct error *err)
{
    const char *argv[COUNT_OF(numbers) + 4] = {helper};
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint64_t number = option_number(options, numbers[i].id, numbers[i].usual);
        if (number > numbers[i].most)
            return error_set(err, ERROR_USAGE, "--%s may be at most %" PRIu64,
                             option_table[numbers[i].id].name, numbers[i].most);
        argv[count++] = arena_format(arena, "%" PRIu64, number);
    }
    const char *token_file = option_text(options, OPTION_TOKEN_FILE);
    if (!token_file && !(token_file = path_in_state(arena, "token", err)))
        return -1;
    argv[count++] = token_file;
    argv[count] = option_text(options, OPTION_CONFIG);
    execv(helper, (char *const *)argv);
    return error_system(err, "cannot run %s", helper);
}

static int serve_run(const struct options *options, struct error *err)
{
    char *helper = helper_path(HELPER);
    if (!helper) {
        error_set(err, ERROR_USAGE,
                  "serve needs libmicrohttpd, and this fairway was built without it "
                  "(libexec/fairway/" HELPER " is missing)");
        return error_hint(err, "build with scripts/build, or install its development files first");
    }
    struct arena arena = {0};
    int result = helper_become(helper, options, &arena, err);
    arena_release(&arena);
    free(helper);
    return result;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "offer apply as a REST API on this host",
    .description =
        "Prints its address, which is on 127.0.0.1, and serves until it is interrupted. POST JSON "
        "to ADDRESS/MODE/NAME, where MODE is row-apply, group-apply, index-apply, table-apply or "
        "do-eval, to run the function NAME of the project's functions/NAME.py.\n"
        "Every request needs the header \"Authorization: Bearer TOKEN\". The token's file is "
        "created if it is missing, and refused if other users can read it.",
    .options = (const enum option_id[]){OPTION_PORT, OPTION_TOKEN_FILE, OPTION_MAX_JOBS,
                                        OPTION_IDLE, OPTION_CONFIG, OPTION_END},
    .examples =
        (const struct example[]){
            {"serve", "on a free port"},
            {"serve --port 8642 --max-jobs 2", "on a fixed port, with two jobs at once"},
            {0},
        },
    .run = serve_run,
};
