/* The master's side of a job: straight-line code that runs one phase of tasks after another on
 * the workers. After an interruption the job starts again from the top, and the journal answers
 * for the tasks that had finished. */
#pragma once

#include "core/base/hash.h"
#include "core/schedule/task.h"

struct pool;

/* What `commit` may return besides 0 and -1: start no task that has not started before, finish
 * the others, and return from pool_run with success. */
enum { PHASE_DRAIN = 1 };

struct phase {
    const char *label; /* for progress and reports, such as "visits: convert" */
    const struct task_kind *kind;
    struct bytes context; /* sent once to each worker */
    size_t task_count;    /* tasks start in order of index */

    /* The journal files results under (identity, index), so the identity must cover all that
     * makes an earlier result stale. A zero identity keeps the phase out of the journal. */
    struct digest identity;

    /* The callbacks run on the thread that called pool_run. */
    void *arg;
    /* Appends the task's value. Called at each dispatch. */
    void (*describe)(void *arg, size_t index, struct buffer *task);
    /* Called once per task, in any order, with a new or a journalled result. */
    int (*commit)(void *arg, size_t index, struct bytes result, struct error *err);
    /* Optional. Appends words that name the task to a person, such as its input file. */
    void (*name)(void *arg, size_t index, struct buffer *out);
    /* Optional. The task's input bytes, for progress and for judging stragglers. */
    uint64_t (*weight)(void *arg, size_t index);
    /* Optional. What the journal files the task under in place of its index, so that its result
     * is reused when other tasks come or go. It must not change during the phase. */
    struct digest (*identify)(void *arg, size_t index);
    /* Optional, for tasks whose failure is a result like any other. Such a result is committed,
     * but the status counts it as failed, and a later run does not reuse it. */
    bool (*has_failed)(struct bytes result);
    /* Optional, for reports, where a result says more than `name` could. Appends the task's name,
     * and why it failed if it did. */
    void (*explain)(struct bytes result, struct buffer *name, struct buffer *failure);

    /* Workers keep their states open, for a next phase of the same kind and context. */
    bool is_continued;
    bool restarts_counts;  /* the status forgets the tasks of earlier phases, which only prepared */
    bool has_side_effects; /* never run two copies of a task at once */
    size_t max_running;    /* 0: as many as the pool has slots */
    /* No later phase of the whole job (later tables included) has work for many workers, so nodes
     * that fall idle in this one are given back for good. */
    bool is_last;
};

/* Returns when every task is committed. Fails with the task's or the callback's error, or with
 * ERROR_INTERRUPTED. */
int pool_run(struct pool *pool, const struct phase *phase, struct error *err) MUST_CHECK;

/* Fails with ERROR_INTERRUPTED once a signal has asked the run to stop. For long stretches of the
 * master's own work. */
int pool_check_stop(struct pool *pool, struct error *err) MUST_CHECK;

/* Journals later phases in the file at `path`, and reuses the results that it holds. */
int pool_open_journal(struct pool *pool, const char *path, struct error *err) MUST_CHECK;
/* Leaves the file in place. Does nothing if no journal is open. */
void pool_close_journal(struct pool *pool);

/* How many tasks can run at once. Must not change what a job writes. */
size_t pool_slots(const struct pool *pool);
/* Whether workers run on other hosts than the master's. */
bool pool_has_many_hosts(const struct pool *pool);
/* Fails, naming the host, unless every worker's host can see `folder` as the master does. */
int pool_check_shared(struct pool *pool, const char *folder, struct error *err) MUST_CHECK;
/* The run's own folder, for results that the command prints afterwards. */
const char *pool_run_dir(const struct pool *pool);
const char *pool_project_dir(const struct pool *pool);

/* Adds an event to logs/fairway.jsonl. Takes the reference to `fields`, a Jansson object. */
struct json_t;
void pool_event(struct pool *pool, const char *event, struct json_t *fields);

/* A kind of job. `spec` is all that it knows of the command and config that started it. */
struct job_kind {
    const char *name;
    int (*drive)(struct pool *pool, struct bytes spec, struct error *err);
    const struct task_kind *const *task_kinds; /* those that it uses; ends with NULL */
};
