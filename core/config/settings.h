/* Where and how big a job runs. Each value remembers who gave it, since a size that the user gave
 * is never changed and a default may be cut to fit. */
#pragma once

#include "core/config/table_config.h"

/* A later origin beats an earlier one. */
enum origin {
    ORIGIN_UNSET,
    ORIGIN_SITE,
    ORIGIN_SERVICE,
    ORIGIN_CONFIG,
    ORIGIN_PLAN,
    ORIGIN_FLAG,
    ORIGIN_DOCTOR
};

enum engine { ENGINE_LOCAL, ENGINE_MPI };

struct setting {
    enum origin origin;
    const char *text; /* as written; NULL when unset */
    uint64_t number;  /* what the text means, in the unit of its kind; 0 when unset */
};

enum setting_kind {
    SETTING_WORD,     /* letters, digits and _-.,:+@/ alone, so safe in a job script as it is */
    SETTING_COUNT,    /* 0 or more */
    SETTING_POSITIVE, /* 1 or more */
    SETTING_SWITCH,   /* 0 or 1 */
    SETTING_MEMORY,   /* MiB; 0 is Slurm's "all of the node's" */
    SETTING_TIME,     /* seconds, from any of sbatch's forms */
    SETTING_ENGINE,   /* an enum engine */
};

/* What `apply` may use at a level. */
struct service_level {
    const char *name;
    uint64_t workers; /* tasks of one job at once */
    uint64_t jobs;    /* of one user at once */
    const char *qos;  /* or NULL */
};

#define DEFAULT_SERVICE_LEVEL "LOW"

/* The most that the site lets anyone ask for. */
struct limits {
    struct setting nodes, cpus_per_node, mem_per_node, time;
    struct setting login_node_workers;
};

/* Unset values have no default here: whoever sizes the job supplies it. */
struct settings {
    struct setting engine;
    struct setting workers; /* --workers */
    struct setting login_node_workers;
    struct limits limits;

    struct setting nodes, cpus_per_node, time;
    struct setting mem_per_node, mem_per_cpu; /* at most one of these is set */
    struct setting account, partition, qos;
    struct setting max_requeues;
    struct setting dynamic_allocation, min_executors, max_executors, initial_executors;
    /* What `plan` assumes of the cluster. */
    struct setting filesystem_mb_per_s, node_mb_per_s, metadata_microseconds, cpu_percent;
    struct setting start_seconds;

    struct string_list setup;       /* shell lines: the site's, then the project's */
    struct string_list sbatch_args; /* one option each: the site's, the project's, the flags' */
    struct string_list launcher;    /* the words that start the MPI ranks; none: srun or mpirun */

    const struct service_level *levels; /* those that the site adds or changes */
    size_t level_count;
};

/* The site's level or the built-in one, in any letter case. Fails with ERROR_USAGE. */
const struct service_level *service_level_find(const struct settings *settings, const char *name,
                                               struct error *err);

/* Checks `text`, and stores it unless a later origin has set the value. Borrows `text`. Fails with
 * ERROR_USAGE and no place. */
int setting_parse(struct setting *setting, enum setting_kind kind, const char *text,
                  enum origin origin, struct error *err) MUST_CHECK;

/* Unsets whichever of mem_per_node and mem_per_cpu has the earlier origin. Fails if they tie. */
int settings_choose_memory(struct settings *settings, struct error *err) MUST_CHECK;

static inline uint64_t setting_or(struct setting setting, uint64_t fallback)
{
    return setting.origin == ORIGIN_UNSET ? fallback : setting.number;
}
