/* The size of a Slurm job: what was asked for, then defaults, then cut to fit a partition. */
#pragma once

#include "core/base/message.h"
#include "core/config/settings.h"
#include "slurm/partition.h"

enum { DEFAULT_MAX_REQUEUES = 3 };

struct job_size {
    enum engine engine;
    struct job_shape shape;
    enum origin origins[SIZE_COUNT]; /* ORIGIN_UNSET: a default, or the MPI engine's fallback */
    uint64_t cut_from[SIZE_COUNT];   /* 0 unless it was cut to fit */
    const char *cut_by[SIZE_COUNT];  /* the partition that cut it last; NULL for the site's limit */
    const char *partition;           /* the one that it was fitted to, or NULL */
};

/* The site's limits, as a partition with no name and endless nodes. */
struct partition site_partition(const struct settings *settings);

/* Needs no Slurm. Fits the job to the site's limits, as job_size_fit does. Also fails with
 * ERROR_USAGE if the engine and the nodes contradict each other. */
int job_size_choose(struct job_size *size, const struct settings *settings,
                    struct error *err) MUST_CHECK;

/* Cuts defaults, the site's included, until the partition admits the job. A size that the user
 * gave is never changed: it fails with ERROR_USAGE, naming the limit. */
int job_size_fit(struct job_size *size, const struct partition *partition,
                 struct error *err) MUST_CHECK;
/* The same, for the partition that `settings` or SBATCH_PARTITION names, else the default one. Of
 * several names, the first that can hold the job counts. */
int job_size_fit_any(struct job_size *size, const struct settings *settings,
                     struct partition_list partitions, struct error *err) MUST_CHECK;

/* Prints each size and where it came from, on stderr. */
void job_size_print(const struct job_size *size, const struct settings *settings);

/* As sbatch takes it: "32", "200G", "24:00:00". */
struct short_text amount_text(enum size_kind kind, uint64_t amount);

/* The flags of `submit` that ask for the shape. */
struct short_text job_shape_flags(const struct job_shape *shape);
/* Round amounts, with room to spare: the MiB for a node, which leave no CPU without a slot, and a
 * time limit of twice the run time and five minutes. */
uint64_t memory_to_ask(double needed_bytes, uint64_t cpus);
uint64_t time_to_ask(double seconds);

/* How many seconds before a time limit a job stops, so that it can save and requeue itself. */
uint64_t time_limit_margin(uint64_t limit);
