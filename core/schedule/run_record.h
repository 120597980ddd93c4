/* A run's folder, PROJECT/.fairway/runs/ID. It holds the job, so that any process on any node can
 * run it, and what became of it: see run_status.h and trace.h. Others may add files of their own.
 */
#pragma once

#include "core/base/file.h"
#include "core/config/table_config.h"
#include "core/schedule/scaling.h"

struct run_job {
    const char *kind; /* the name of a job_kind */
    struct bytes spec;
    struct scaling scaling;
    size_t workers;      /* if the user named a number: that many, one task each at a time; or 0 */
    bool submitted;      /* fairway submitted the Slurm job, so may requeue and shrink it */
    struct bytes launch; /* the launcher's own settings; the engines do not read them */
};

/* While a file of this name stands in a run's folder, it acts as SIGUSR1 does, from any host. */
#define RUN_STOP_FILE "stop"

/* A zeroed run may be closed. */
struct run {
    char *dir, *project_dir; /* absolute */
    const char *id;          /* such as 20270102-150752-048213: UTC, so ids sort by age */
    struct run_job job;
    uint64_t slurm_job_id; /* 0: none */
    struct buffer stored;  /* what `job` points into */
    struct file events;
};

/* Makes a new folder, with a copy of `job` and a pending status. */
int run_create(struct run *run, const char *project_dir, const struct run_job *job,
               struct error *err) MUST_CHECK;
int run_open(struct run *run, const char *dir, struct error *err) MUST_CHECK;
/* Opens the run that `name` names, by its id or its Slurm job's; NULL names the latest. Fails
 * with ERROR_USAGE if there is none. */
int run_find(struct run *run, const char *project_dir, const char *name,
             struct error *err) MUST_CHECK;
/* The folders of the project's runs, oldest first, in `arena`. */
int run_list(const char *project_dir, struct arena *arena, struct string_list *dirs,
             struct error *err) MUST_CHECK;
void run_close(struct run *run);

/* The id has a file of its own, so the submitter can record it while the job already runs. */
int run_set_slurm_job(struct run *run, uint64_t slurm_job_id, struct error *err) MUST_CHECK;

/* The path of a file in the run's folder. The caller frees it. */
char *run_path(const struct run *run, const char *name);

/* Appends {"time", "run", "event", fields...} to PROJECT/logs/fairway.jsonl. Takes the reference
 * to `fields`, a Jansson object or NULL. A log that cannot be written does not stop a run. */
struct json_t;
void run_event(struct run *run, const char *event, struct json_t *fields);
/* A JSON string for a path or message, less any bytes that are not UTF-8, which JSON cannot hold.
 */
struct json_t *event_text(const char *text);
