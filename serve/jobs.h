/* The runs of `fairway apply` that the server has started. Each has a folder for its outcome. */
#pragma once

#include "core/base/process.h"
#include "serve/request.h"

enum job_state { JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_TIMED_OUT, JOB_BROKEN };

struct job {
    struct job *next; /* newer */
    char id[17];
    char *folder;
    enum job_state state;
    enum result_format format;
    bool wants_figures;
    bool is_listed;    /* can be found by its id; else only the client that waits may dismiss it */
    bool was_fetched;  /* so it may make room for a new job */
    bool is_dismissed; /* it goes once it has ended */
    bool is_stopping;
    double deadline; /* for the next signal, by clock_now; 0 for none */
    struct process child;
    char *complaint; /* why it did not succeed */
};

/* Set the first two members, and zero the rest. */
struct jobs {
    const struct config *project;
    size_t most_running;
    char *folder; /* only we may enter it */
    struct job *oldest;
};

int jobs_open(struct jobs *jobs, struct error *err) MUST_CHECK;
/* Stops every job, waits for them, and removes all their files. */
void jobs_close(struct jobs *jobs);
/* Notes the jobs that have ended, and signals those that are overdue. */
void jobs_tend(struct jobs *jobs);

/* Fails if too many jobs run, or too many results wait to be fetched. */
int jobs_make_room(struct jobs *jobs, struct error *err) MUST_CHECK;
struct job *job_start(struct jobs *jobs, const struct request *request, struct error *err);
struct job *job_find(const struct jobs *jobs, struct bytes id);
/* Stops it if it runs. The job is no longer the caller's to use. */
void job_dismiss(struct job *job);
