#include "orchestrator/command.h"

static int submit_job(const struct options *options, struct error *err)
{
    return ingest_start(options, true, err);
}

const struct command submit_command = {
    .name = "submit",
    .summary = "ingest as a Slurm job, and print the job's id",
    .description =
        "Checks the config, sizes an allocation, and submits the work of `fairway run` with "
        "sbatch. "
        "The job runs the config as it is now. --dry-run prints the job script, and needs no "
        "Slurm.\n"
        "A flag beats the config, which beats the site's config, which beats the defaults. A "
        "default "
        "that is too big for the partition is cut to fit; a size that you give is never changed.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_TABLE, OPTION_DRY_RUN, OPTION_FORCE,
                                        OPTION_PRUNE, ENGINE_OPTIONS, OPTION_WAIT, OPTION_AUTO_SIZE,
                                        SIZING_OPTIONS, OPTION_END},
    .examples =
        (const struct example[]){
            {"submit --account mylab --wait", "run on one node, and follow the job to its end"},
            {"submit --with-spark --slurm-nodes 5 --slurm-cpus 32 --slurm-mem 100G",
             "run up to 150 workers on five nodes"},
            {"submit --auto-size", "measure a sample, and ask for what the job needs"},
            {"submit --dry-run > job.sh", "keep the job script"},
            {0},
        },
    .run = submit_job,
};
