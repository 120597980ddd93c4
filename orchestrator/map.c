#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/map/debug.h"
#include "core/map/inputs.h"
#include "orchestrator/command.h"
#include "orchestrator/tasks/start.h"

/* A command's source is the scripts and programs that its words name. Any other file may be one
 * that the tasks write. */
static void scripts_identify(struct string_list command, struct buffer *identity)
{
    for (size_t i = 0; i < command.count; i++) {
        const char *word = command.items[i];
        struct stat info;
        if (stat(word, &info) == 0 && S_ISREG(info.st_mode) &&
            (i == 0 || access(word, X_OK) == 0 ||
             fnmatch("*.@(py|sh|bash|r|pl|jl|rb|js|lua|awk|m|do|sas|sql|jar)", word,
                     FNM_EXTMATCH | FNM_CASEFOLD) == 0))
            buffer_format(identity, "%jd %jd.%ld ", (intmax_t)info.st_size,
                          (intmax_t)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    }
}

/* Other tools give one quoted word to a shell. Here it would be the name of a program. */
static int program_check(struct string_list command, struct error *err)
{
    const char *word = command.count == 1 ? command.items[0] : "";
    const char *space = strchr(word, ' ');
    if (!space || memchr(word, '{', (size_t)(space - word)) || access(word, F_OK) == 0)
        return 0;
    error_set(err, ERROR_USAGE, "there is no program %s", quoted_text(bytes_of(word)).text);
    return error_hint(err, "no shell reads the command: leave out the quotes, or write "
                           "-- sh -c 'zcat \"$1\" | wc -l' sh {}");
}

static int map_start(struct start *start, struct error *err)
{
    const struct options *options = start->options;
    struct input_source source = {option_text(options, OPTION_INPUTS),
                                  option_text(options, OPTION_INPUT_FORMAT), options->operands};
    if (!source.path)
        return error_set(err, ERROR_USAGE, "map needs --inputs FILE, or --inputs - for stdin");
    if (option_given(options, OPTION_UDF) == (source.command.count > 0))
        return error_set(err, ERROR_USAGE,
                         "map needs either a command after --, or --udf FILE.py:NAME");
    TRY(program_check(source.command, err));
    TRY(start_draft(start, err));
    struct digest inputs;
    TRY(inputs_store(&source, start->work, &inputs, err));
    if (option_given(options, OPTION_DEBUG))
        return map_debug(&start->spec, start->work, err);
    wire_put_bytes(&start->identity, digest_view(&inputs));
    scripts_identify(source.command, &start->identity);
    return start_run(start, err);
}

static int map_run(const struct options *options, struct error *err)
{
    struct start start = {map_command.name, options,
                          .config = options_load_config(options, NEED_SETTINGS, err)};
    int result = start.config ? map_start(&start, err) : -1;
    start_release(&start);
    return result;
}

const struct command map_command = {
    .name = "map",
    .operands = "[-- COMMAND...]",
    .max_operands = SIZE_MAX,
    .summary = "run a command or a Python function on each of many inputs",
    .description =
        "The inputs are lines, CSV rows or JSON lines. In a command, {} stands for the input and "
        "{NAME} for one of its fields; with neither, the input is the last argument. "
        "{.}, {/}, {//} and {/.} are parts of a path, as in GNU parallel. No shell is "
        "involved. A function gets a line as its argument, and fields as named arguments.\n"
        "Results are printed in input order once every task has run. A failed task makes the exit "
        "code 1. An interrupted run resumes when the same command is given again.",
    .options =
        (const enum option_id[]){OPTION_INPUTS, OPTION_INPUT_FORMAT, OPTION_UDF, OPTION_PARAM,
                                 OPTION_PARAMS, OPTION_MAX_WORKERS, LIMIT_OPTIONS, OPTION_DEBUG,
                                 OPTION_NO_COLLECT, OPTION_AFRESH, OPTION_DISCARD, SHOW_OPTIONS,
                                 OPTION_CONFIG, PLACE_OPTIONS, OPTION_DRY_RUN, OPTION_END},
    .examples =
        (const struct example[]){
            {"map --inputs list.txt -- unzip -l {}", "a command on each line"},
            {"map --inputs grid.csv --udf work.py:fit -o fits.parquet", "a function on each row"},
            {"map --inputs list.txt --slurm --nodes 4 --no-collect -- ./align {}",
             "on four nodes, without waiting"},
            {0},
        },
    .run = map_run,
};
