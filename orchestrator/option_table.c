#include "orchestrator/options.h"

#define CHECKED(value_kind) .checked = true, .kind = (value_kind)
/* The option overrides this field of struct settings. The field's end is kept, as it is never 0. */
#define SETS(field, value_kind) \
    CHECKED(value_kind), .setting_end = offsetof(struct settings, field) + sizeof(struct setting)

const struct option_spec option_table[OPTION_COUNT] = {
    [OPTION_HELP] = {"help", "h", .help = "show this help"},
    [OPTION_CONFIG] = {"config", "c", "FILE",
                       .help =
                           "the project's config (default: fairway.yaml, else the one in config/)"},
    [OPTION_TABLE] = {"table", "t", "NAME", .help = "only this table; may be repeated"},
    [OPTION_JSON] = {"json", .help = "print JSON"},
    [OPTION_FORMAT] = {"format", NULL, "FORMAT",
                       .help =
                           "table, csv, raw-csv, json, xml, markdown or parquet (default: by the "
                           "extension of --output)"},
    [OPTION_OUTPUT] = {"output", "o", "FILE", .help = "write to this file, and not to stdout"},

    [OPTION_DRY_RUN] = {"dry-run", .help = "show what would be done, and change nothing"},
    [OPTION_FORCE] = {"force", .help = "rebuild tables even where nothing has changed"},
    [OPTION_PRUNE] = {"prune", .help = "drop the rows of inputs that no longer exist"},

    [OPTION_ENGINE] = {"engine", NULL, "local|mpi",
                       "threads on one machine, or MPI ranks on any number of nodes",
                       SETS(engine, SETTING_ENGINE)},
    [OPTION_WORKERS] =
        {"workers", NULL, "N",
         "how many workers (default: one per CPU that fairway may use; at most 4 on a login node)",
         SETS(workers, SETTING_POSITIVE)},
    [OPTION_WITH_SPARK] =
        {"with-spark",
         .help = "use the MPI engine, which does the job that a Spark cluster would, with no JVM"},
    [OPTION_SLURM] = {"slurm", .help = "run as a Slurm job"},
    [OPTION_WAIT] = {"wait", .help = "follow the Slurm job to its end, and exit with its code"},
    [OPTION_WAIT_TIMEOUT] = {"timeout", NULL, "SECONDS",
                             "give up after this long, with exit code 1; the run goes on",
                             CHECKED(SETTING_POSITIVE)},
    [OPTION_FOLLOW] = {"follow", "f", .help = "keep printing until the run ends"},
    [OPTION_LAUNCH] = {"launch", .help = "also run a small MPI job on two nodes"},
    [OPTION_DAYS] = {"days", NULL, "N", "keep runs that ended within N days (default 30)",
                     CHECKED(SETTING_COUNT)},

    [OPTION_INPUTS] = {"inputs", NULL, "FILE", .help = "one input a line or a row; - is stdin"},
    [OPTION_INPUT_FORMAT] = {"input-format", NULL, "FORMAT",
                             .help = "lines, csv or jsonl (default: by the extension, else lines)"},
    [OPTION_UDF] = {"udf", NULL, "FILE:NAME",
                    .help = "a Python function, run by $FAIRWAY_PYTHON or else python3"},
    [OPTION_PARAM] = {"param", NULL, "NAME=VALUE",
                      .help =
                          "a named argument for every call: JSON, or else text; may be repeated"},
    [OPTION_PARAMS] = {"params", NULL, "JSON", .help = "such arguments, as one object"},
    [OPTION_MAX_WORKERS] = {"max-workers", "workers", "N",
                            "tasks at once (default: one per CPU; at most 4 on a login node)",
                            SETS(workers, SETTING_POSITIVE)},
    [OPTION_MAX_RETRY] = {"max-retry", NULL, "N", "further attempts at a failing task (default 2)",
                          CHECKED(SETTING_COUNT)},
    [OPTION_TASK_TIMEOUT] = {"timeout", NULL, "SECONDS",
                             .help = "end an attempt, and all that it started, after this long"},
    [OPTION_DEBUG] = {"debug", .help = "run the first input alone, in the foreground"},
    [OPTION_NO_COLLECT] = {"no-collect", .help = "print the run's id, and do not wait"},
    [OPTION_AFRESH] = {"force", .help = "start afresh, where an interrupted run could resume"},
    [OPTION_DISCARD] = {"discard",
                        .help = "if every task succeeds, keep no copy of the results once printed"},
    [OPTION_SHOW] = {"show", NULL, "VIEW",
                     .help = "values (the default), tasks, logs, summary or figures"},
    [OPTION_SOURCE] = {"table", "t", "NAME|FILE",
                       .help = "one of the project's tables, or a Parquet file"},
    [OPTION_ROWS] = {"rows", NULL, "N", "rows in each chunk (default 10000)",
                     CHECKED(SETTING_POSITIVE)},
    [OPTION_BY] = {"by", NULL, "COLUMN", .help = "what makes a group; may be repeated"},
    [OPTION_ORDER_BY] = {"order-by", NULL, "COLUMN",
                         .help = "the order of each group's rows; may be repeated"},
    [OPTION_TIMES] = {"times", NULL, "N", "the last index", CHECKED(SETTING_COUNT)},
    [OPTION_PARALLEL] = {"parallel", NULL, "N|true|false",
                         .help = "tasks at once; true, the default, is the service level's cap"},
    [OPTION_SERVICE] =
        {"service", NULL, "LEVEL",
         .help = "LOW (2 tasks at once, the default), MEDIUM (4), HIGH (8), or one of the site's"},
    [OPTION_FIGURES] = {"figures", NULL, "FOLDER",
                        .help = "where figures go (default: in the run's work folder)"},

    [OPTION_NODES] = {"slurm-nodes", "nodes", "N",
                      "nodes (default 1, or 2 with MPI); more than one selects the MPI engine",
                      SETS(nodes, SETTING_POSITIVE)},
    [OPTION_CPUS] = {"slurm-cpus", "cpus", "N", "CPUs per node (default 4, or 32 with MPI)",
                     SETS(cpus_per_node, SETTING_POSITIVE)},
    [OPTION_MEM] = {"slurm-mem", "mem", "SIZE", "memory per node (default 16G, or 200G with MPI)",
                    SETS(mem_per_node, SETTING_MEMORY)},
    [OPTION_MEM_PER_CPU] = {"mem-per-cpu", NULL, "SIZE", "memory per CPU, in place of --slurm-mem",
                            SETS(mem_per_cpu, SETTING_MEMORY)},
    [OPTION_TIME] = {"slurm-time", "time", "TIME",
                     "time limit, as sbatch takes it (default 24:00:00)", SETS(time, SETTING_TIME)},
    [OPTION_ACCOUNT] = {"account", NULL, "NAME", "the Slurm account to charge",
                        SETS(account, SETTING_WORD)},
    [OPTION_PARTITION] = {"partition", NULL, "NAME", "the Slurm partition",
                          SETS(partition, SETTING_WORD)},
    [OPTION_QOS] = {"qos", NULL, "NAME", "the Slurm quality of service", SETS(qos, SETTING_WORD)},
    [OPTION_SLURM_ARG] =
        {"slurm-arg", NULL, "OPTION",
         .help = "any other sbatch option, such as --slurm-arg=--constraint=ib; may be repeated"},
    [OPTION_AUTO_SIZE] =
        {"auto-size",
         .help = "take the sizes that `fairway plan` recommends, but for those given as flags"},
    [OPTION_TIMES_INPUT] = {"times", NULL, "N",
                            "as if there were N times as many inputs, like those present",
                            CHECKED(SETTING_POSITIVE)},
    [OPTION_HTML] = {"html", .help = "write one self-contained web page"},
};
