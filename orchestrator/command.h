/* The subcommands. Each is defined in a file of its own, declared here, and listed in commands.c,
 * from which dispatch and help are drawn. */
#pragma once

#include <stdio.h>

#include "orchestrator/options.h"

struct example {
    const char *line; /* after "fairway " */
    const char *effect;
};

struct command {
    const char *name;
    const char *operands; /* for the usage line, such as "[RUN]"; NULL when there are none */
    size_t min_operands, max_operands;
    const char *summary;     /* one line, in lower case. NULL hides a command that fairway calls */
    const char *description; /* help wraps it; a newline starts a paragraph */
    const enum option_id *options;  /* ends with OPTION_END; --help is always taken */
    const struct example *examples; /* ends with {0} */
    /* Returns the exit code, or -1 to have `err` reported and its kind decide the code. */
    int (*run)(const struct options *options, struct error *err);
};

extern const struct command init_command, run_command, submit_command;
extern const struct command doctor_command, clean_command, reference_command;
extern const struct command manifest_command;
extern const struct command plan_command, report_command;
extern const struct command status_command, wait_command, logs_command, cancel_command;
extern const struct command execute_command, attempt_command, sentinel_command;
extern const struct command map_command, apply_command, results_command, retry_command;
extern const struct command serve_command;
extern const struct command generate_schema_command, query_command, summarize_command;

/* In the order that help shows them. Ends with NULL. */
extern const struct command *const command_table[];

/* What run and submit share. */
int ingest_start(const struct options *options, bool submit, struct error *err);

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);
