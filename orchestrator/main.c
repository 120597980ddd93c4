#include "core/base/suggest.h"
#include "orchestrator/command.h"

static const struct command *command_find(const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *command = command_table; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        if ((*command)->summary)
            suggestion_offer(&suggestion, (*command)->name);
    }
    error_set(err, ERROR_USAGE, "unknown command %s", quoted_text(bytes_of(name)).text);
    if (name[0] == '-')
        error_hint(err, "options go after the command; `fairway --help` lists the commands");
    else if (suggestion_is_close(&suggestion))
        error_hint(err, "did you mean `fairway %s`?", suggestion.nearest);
    else
        error_hint(err, "`fairway --help` lists the commands");
    return NULL;
}

static int operands_check(const struct command *command, struct string_list operands,
                          struct error *err)
{
    if (operands.count < command->min_operands)
        return error_set(err, ERROR_USAGE, "%s needs %s", command->name, command->operands);
    if (operands.count > command->max_operands)
        return error_set(err, ERROR_USAGE, "unexpected argument %s",
                         quoted_text(bytes_of(operands.items[command->max_operands])).text);
    return 0;
}

static int command_start(const struct command *command, struct string_list words, struct error *err)
{
    struct options options;
    int code = options_parse(&options, command->options, words, err);
    if (code == 0 && option_given(&options, OPTION_HELP))
        help_print_command(stdout, command);
    else if (code == 0 && (code = operands_check(command, options.operands, err)) == 0)
        code = command->run(&options, err);
    else if (!err->hint[0])
        error_hint(err, "see `fairway %s --help`", command->name);
    options_release(&options);
    return code;
}

static int help_show(const char *name, struct error *err)
{
    if (!name) {
        help_print_overview(stdout);
        return 0;
    }
    const struct command *command = command_find(name, err);
    if (!command)
        return -1;
    help_print_command(stdout, command);
    return 0;
}

static int dispatch(int argc, const char **argv, struct error *err)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return error_set(err, ERROR_USAGE, "no command given");
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        puts("fairway " FAIRWAY_VERSION);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return help_show(argv[2], err);
    const struct command *command = command_find(name, err);
    if (!command)
        return -1;
    return command_start(command, (struct string_list){argv + 2, (size_t)argc - 2}, err);
}

int main(int argc, char **argv)
{
    struct error err = {0};
    int code = dispatch(argc, (const char **)argv, &err);
    /* Results that did not reach a full disk must not pass for success. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == 0)
        code = error_system(&err, "cannot write to standard output");
    return code < 0 ? error_report(&err) : code;
}
