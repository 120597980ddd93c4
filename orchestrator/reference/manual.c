#include "orchestrator/reference/reference.h"

extern const char manual_overview[];

/* Help's text as roff's: `this` becomes bold, and a newline starts a paragraph by `macro`. */
static void text_put(struct buffer *out, const char *text, const char *macro)
{
    static const char special[] = "\\-'~^\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ti", "\\(ha", "\\(dq"};
    bool is_bold = false;
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            buffer_format(out, "%s", escapes[found - special]);
        else if (*text == '`')
            buffer_format(out, "\\f%c", (is_bold = !is_bold) ? 'B' : 'R');
        else if (*text == '\n')
            buffer_format(out, "\n%s\n", macro);
        else if (*text == '.' && out->data[out->size - 1] == '\n')
            buffer_format(out, "\\&.");
        else
            buffer_append_byte(out, *text);
    }
}

/* `markup` is roff already. */
static void part_put(struct buffer *out, const char *markup, const char *text)
{
    buffer_format(out, "%s", markup);
    text_put(out, text, ".PP");
}

static void title_put(struct buffer *out, const char *page, const char *summary)
{
    /* Neither hyphenated nor justified, so that options can be searched for. */
    buffer_format(out, ".TH %s 1 \"\" \"fairway " FAIRWAY_VERSION "\" \"fairway manual\"\n", page);
    part_put(out, ".nh\n.ad l\n.SH NAME\n", page);
    part_put(out, " \\- ", summary);
}

static void option_put(struct buffer *out, const struct option_spec *spec)
{
    part_put(out, "\n.TP\n\\fB\\-\\-", spec->name);
    if (spec->alias)
        part_put(out, spec->alias[1] ? "\\fR, \\fB\\-\\-" : "\\fR, \\fB\\-", spec->alias);
    if (spec->value)
        part_put(out, " \\fI", spec->value);
    buffer_format(out, "\\fR\n");
    text_put(out, spec->help, ".IP");
}

void manual_put_command(struct buffer *out, const struct command *command)
{
    char *page = string_format("fairway-%s", command->name);
    title_put(out, page, command->summary);
    free(page);
    part_put(out, "\n.SH SYNOPSIS\n\\fBfairway ", command->name);
    part_put(out, "\\fR [OPTIONS] ", command->operands ? command->operands : "");
    if (command->description)
        part_put(out, "\n.SH DESCRIPTION\n", command->description);
    buffer_format(out, "\n.SH OPTIONS");
    for (const enum option_id *id = command->options; id && *id != OPTION_END; id++)
        option_put(out, &option_table[*id]);
    option_put(out, &option_table[OPTION_HELP]);
    for (const struct example *example = command->examples; example && example->line; example++) {
        if (example == command->examples)
            buffer_format(out, "\n.SH EXAMPLES");
        part_put(out, "\n.TP\n\\fBfairway ", example->line);
        part_put(out, "\\fR\n", example->effect);
    }
    buffer_format(out, "\n.SH SEE ALSO\n.BR fairway (1)\n");
}

void manual_put_overview(struct buffer *out)
{
    title_put(out, "fairway", "turn raw files into partitioned tables, here or across a cluster");
    const char *list = strstr(manual_overview, "\n@COMMANDS@");
    buffer_format(out, "\n%.*s", (int)(list - manual_overview), manual_overview);
    for (const struct command *const *command = command_table; *command; command++) {
        if (!(*command)->summary)
            continue;
        part_put(out, "\n.TP\n\\fBfairway\\-", (*command)->name);
        part_put(out, "\\fR(1)\n", (*command)->summary);
    }
    buffer_format(out, "%s", list + strlen("\n@COMMANDS@"));
}
