/* All that a job of users' code knows. `map` and `apply` differ only in where their tasks come
 * from: a stored list of inputs, or the Python runner's survey of a table. */
#pragma once

#include "core/base/python_runner.h"
#include "core/config/table_config.h"

/* The source travels with the job, so that a file edited meanwhile cannot mix two versions. */
struct user_function {
    const char *path; /* absolute; NULL when the job runs a command */
    const char *name; /* NULL when `source` is a pickle from the Python package */
    struct bytes source;
    const char *params; /* a JSON object of named arguments for every call; or NULL */
    const char *python; /* the interpreter, looked up in the worker's PATH */
};

struct map_spec {
    const char *work;       /* the name of the work folder: see work.h */
    struct digest identity; /* the same for two commands only if one may resume the other */
    const char *folder;     /* where tasks run */
    struct user_function function;
    unsigned max_retry;
    double timeout;     /* seconds for each attempt; 0 for none */
    size_t max_running; /* 0: as many as the pool has slots */

    const char *apply; /* what fairway_runner/apply.py works on, in JSON; NULL for map */
    bool has_groups, has_one_task;
    const char *temp_dir, *figure_dir; /* a NULL figure_dir is one in the work folder */
    const char *level;                 /* the service level that must admit the job; or NULL */
    size_t level_jobs;

    struct string_list launch_words; /* the options that chose where it ran, for a retry */
};

void map_spec_put(struct buffer *out, const struct map_spec *spec);
/* The spec points into `bytes` and `arena`. */
int map_spec_get(struct map_spec *spec, struct bytes bytes, struct arena *arena,
                 struct error *err) MUST_CHECK;

/* Reads the function that `text` names, as FILE:NAME or FILE.pickle, from the absolute `folder`.
 * The result lives in `arena`. */
int user_function_load(struct user_function *function, const char *text, const char *folder,
                       struct arena *arena, struct error *err) MUST_CHECK;
/* Takes the source from the function's path, as it is now. */
int user_function_read(struct user_function *function, struct arena *arena,
                       struct error *err) MUST_CHECK;
void user_function_put(struct buffer *out, const struct user_function *function);
struct user_function user_function_get(struct wire *in);
