/* The command line. One table of options drives parsing, checks and help: to add an option, give
 * it an id here and a row in option_table.c, and list it in the commands that take it. Two rows may
 * share a name, as long as no command takes both. */
#pragma once

#include "core/config/config.h"

enum option_id {
    OPTION_END, /* ends a list of ids */
    OPTION_HELP,
    OPTION_CONFIG,
    OPTION_TABLE,
    OPTION_JSON,
    OPTION_FORMAT,
    OPTION_OUTPUT,

    OPTION_DRY_RUN,
    OPTION_FORCE,
    OPTION_PRUNE,

    OPTION_ENGINE,
    OPTION_WORKERS,
    OPTION_WITH_SPARK,
    OPTION_SLURM,
    OPTION_WAIT,
    OPTION_WAIT_TIMEOUT,
    OPTION_FOLLOW,
    OPTION_LAUNCH,
    OPTION_DAYS,

    OPTION_INPUTS,
    OPTION_INPUT_FORMAT,
    OPTION_UDF,
    OPTION_PARAM,
    OPTION_PARAMS,
    OPTION_MAX_WORKERS,
    OPTION_MAX_RETRY,
    OPTION_TASK_TIMEOUT,
    OPTION_DEBUG,
    OPTION_NO_COLLECT,
    OPTION_AFRESH,
    OPTION_DISCARD,
    OPTION_SHOW,
    OPTION_SOURCE,
    OPTION_ROWS,
    OPTION_BY,
    OPTION_ORDER_BY,
    OPTION_TIMES,
    OPTION_PARALLEL,
    OPTION_SERVICE,
    OPTION_FIGURES,

    OPTION_PORT,
    OPTION_TOKEN_FILE,
    OPTION_MAX_JOBS,
    OPTION_IDLE,

    OPTION_NODES,
    OPTION_CPUS,
    OPTION_MEM,
    OPTION_MEM_PER_CPU,
    OPTION_TIME,
    OPTION_ACCOUNT,
    OPTION_PARTITION,
    OPTION_QOS,
    OPTION_SLURM_ARG,
    OPTION_AUTO_SIZE,
    OPTION_TIMES_INPUT,
    OPTION_HTML,

    OPTION_COUNT
};

/* For a command's list: what options_load_config turns into settings. */
#define ENGINE_OPTIONS OPTION_ENGINE, OPTION_WITH_SPARK, OPTION_WORKERS
#define SIZING_OPTIONS                                                                      \
    OPTION_NODES, OPTION_CPUS, OPTION_MEM, OPTION_MEM_PER_CPU, OPTION_TIME, OPTION_ACCOUNT, \
        OPTION_PARTITION, OPTION_QOS, OPTION_SLURM_ARG

struct option_spec {
    const char *name;  /* without the dashes */
    const char *alias; /* another name, or NULL. A name of one letter takes one dash */
    const char *value; /* what help calls the value, such as "FILE"; NULL for a switch */
    const char *help;
    bool checked; /* the value must be of `kind`, and option_number gives its meaning */
    enum setting_kind kind;
    size_t setting_end; /* see SETS in option_table.c; 0 for an option that is not a setting */
};

extern const struct option_spec option_table[OPTION_COUNT];

/* A parsed command line. Its strings are those of argv. */
struct options {
    struct string_list values[OPTION_COUNT]; /* every value given, in order; "" for a switch */
    uint64_t numbers[OPTION_COUNT];
    struct string_list operands; /* the words that are not options, those after -- included */
    struct arena arena;
};

/* Parses the words after the command's name. Release `options` whether or not it fails. */
int options_parse(struct options *options, const enum option_id *accepted, struct string_list words,
                  struct error *err) MUST_CHECK;
void options_release(struct options *options);

static inline bool option_given(const struct options *options, enum option_id id)
{
    return options->values[id].count > 0;
}

/* The last value given, or NULL. */
static inline const char *option_text(const struct options *options, enum option_id id)
{
    return option_given(options, id) ? options->values[id].items[options->values[id].count - 1]
                                     : NULL;
}

/* For a checked option. */
static inline uint64_t option_number(const struct options *options, enum option_id id,
                                     uint64_t fallback)
{
    return option_given(options, id) ? options->numbers[id] : fallback;
}

/* The operand at `position`, or NULL. */
static inline const char *option_operand(const struct options *options, size_t position)
{
    return position < options->operands.count ? options->operands.items[position] : NULL;
}

/* Loads the project that --config names or the current folder holds, and lays the engine and
 * sizing flags over its settings. Keeps only the tables that --table names, if it is given. */
struct config *options_load_config(const struct options *options, enum config_need need,
                                   struct error *err);
