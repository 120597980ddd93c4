#include "orchestrator/command.h"

enum { HELP_WIDTH = 80, COMMAND_COLUMN = 20, OPTION_COLUMN = 30 };

/* Prints `text` from `column` on, wrapped so that later lines start at `indent`. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > HELP_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n')
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
        if (*text)
            text++;
    }
    fputc('\n', out);
}

/* Finishes a line of which `used` characters are printed, with `text` in a column of its own. */
static void print_beside(FILE *out, int used, const char *text, int column)
{
    if (used + 2 > column) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", column - used, "");
    print_wrapped(out, text, column, column);
}

static void print_option(FILE *out, const struct option_spec *spec)
{
    int used = fprintf(out, "  --%s", spec->name);
    if (spec->alias)
        used += fprintf(out, ", %s%s", spec->alias[1] ? "--" : "-", spec->alias);
    if (spec->value)
        used += fprintf(out, " %s", spec->value);
    print_beside(out, used, spec->help, OPTION_COLUMN);
}

static void print_examples(FILE *out, const struct example *examples)
{
    fputs("\nExamples:\n", out);
    for (; examples->line; examples++)
        fprintf(out, "  # %s\n  fairway %s\n", examples->effect, examples->line);
}

void help_print_overview(FILE *out)
{
    static const struct example examples[] = {
        {"init demo && cd demo && fairway run", "make a small project, and ingest it here"},
        {"submit --with-spark --slurm-nodes 4",
         "ingest on four nodes: MPI does a Spark cluster's job, with no JVM"},
        {0},
    };
    fputs("Usage: fairway COMMAND [OPTIONS]\n\n", out);
    print_wrapped(out,
                  "Turns raw files into partitioned Parquet or HDF5 tables, on this machine or "
                  "across a Slurm cluster.",
                  0, 0);
    fputs("\nCommands:\n", out);
    for (const struct command *const *command = command_table; *command; command++)
        if ((*command)->summary)
            print_beside(out, fprintf(out, "  %s", (*command)->name), (*command)->summary,
                         COMMAND_COLUMN);
    print_examples(out, examples);
    fputc('\n', out);
    print_wrapped(out,
                  "`fairway COMMAND --help` gives a command's options, and `fairway --version` the "
                  "version.\nExit codes: 0 success, 1 the run failed, 2 bad usage or config, 115 "
                  "the data broke its schema or a validation.",
                  0, 0);
}

void help_print_command(FILE *out, const struct command *command)
{
    fprintf(out, "Usage: fairway %s [OPTIONS]%s%s\n", command->name, command->operands ? " " : "",
            command->operands ? command->operands : "");
    if (command->description) {
        fputc('\n', out);
        print_wrapped(out, command->description, 0, 0);
    }
    fputs("\nOptions:\n", out);
    for (const enum option_id *id = command->options; id && *id != OPTION_END; id++)
        print_option(out, &option_table[*id]);
    print_option(out, &option_table[OPTION_HELP]);
    if (command->examples)
        print_examples(out, command->examples);
}
