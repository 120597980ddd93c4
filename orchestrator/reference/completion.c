/* Each script is a template, with a table of lines "COMMAND WORD VALUE HELP" in place of @TABLE@.
 * WORD is an option, or "operand"; VALUE is what help calls its value, or "-". The commands
 * themselves are the words of the command "fairway". */
#include "orchestrator/reference/reference.h"

extern const char completion_bash[], completion_zsh[];

static void option_put(struct buffer *out, const char *command, const struct option_spec *spec)
{
    const char *names[] = {spec->name, spec->alias};
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++)
        buffer_format(out, "%s %s%s %s %.*s\n", command, names[i][1] ? "--" : "-", names[i],
                      spec->value ? spec->value : "-", (int)strcspn(spec->help, "\n"), spec->help);
}

static void command_put(struct buffer *out, const struct command *command)
{
    buffer_format(out, "fairway %s - %s\n", command->name, command->summary);
    if (command->operands) {
        const char *first = command->operands + strspn(command->operands, "[- ");
        buffer_format(out, "%s operand %.*s\n", command->name, (int)strcspn(first, "]. "), first);
    }
    for (const enum option_id *id = command->options; id && *id != OPTION_END; id++)
        option_put(out, command->name, &option_table[*id]);
    option_put(out, command->name, &option_table[OPTION_HELP]);
}

static void script_put(struct buffer *out, const char *template)
{
    const char *table = strstr(template, "@TABLE@\n");
    buffer_append(out, template, table - template);
    for (const struct command *const *command = command_table; *command; command++)
        if ((*command)->summary)
            command_put(out, *command);
    buffer_format(out, "%s", table + strlen("@TABLE@\n"));
}

void completion_put_bash(struct buffer *out)
{
    script_put(out, completion_bash);
}

void completion_put_zsh(struct buffer *out)
{
    script_put(out, completion_zsh);
}
