/* A Python process that has loaded a user's function, and answers requests on a channel of its
 * own. Its side is fairway_runner/, which is installed beside fairway's helper programs. */
#pragma once

#include "core/map/child.h"
#include "core/map/spec.h"

/* Zero it and set the first group, which is borrowed. */
struct python {
    struct child *child;
    const struct map_spec *spec;          /* only its folder, function and apply are used */
    const char *staging_dir, *figure_dir; /* for apply */
    const char *imports_dir;              /* see core/base/imports.h; or NULL */
    bool has_rivals;                      /* other tasks share the CPUs: use one thread */

    bool is_ready;
    struct buffer inbox, request, text;
};

/* A request's letter. The others are apply's steps, each of which answers with a number. */
enum request_kind {
    REQUEST_CALL = 'c',   /* the function, on the payload or on apply's task `number` */
    REQUEST_SURVEY = 'v', /* number 0 counts the tasks, or for groups the pieces to split */
    REQUEST_SPLIT = 's',  /* gathers the groups of piece `number` */
    REQUEST_MERGE = 'm',  /* gathers bucket `number` from all pieces */
    REQUEST_INDEX = 'i',  /* counts the groups, and notes where each lies */
};

/* As the payload of apply's call, it has REPLY_STARTED sent at once, and not with the result. */
#define WATCHED_CALL bytes_of("w")

struct request {
    enum request_kind kind;
    uint64_t number;
    struct bytes payload;
};

enum reply_kind {
    REPLY_DONE = 'd',    /* `number` is a step's answer, or how many figures a call drew */
    REPLY_STARTED = 's', /* apply has read the task's rows; `text` names it; more follows */
    REPLY_RAISED = 'r',  /* `text` is one line, then the traceback */
    REPLY_REFUSED = 'u', /* bad usage; `text` is one line, then a hint */
    REPLY_DIED = 1,      /* see the child's process.exit */
    REPLY_LATE,
};

struct reply {
    enum reply_kind kind;
    uint64_t number;
    double cpu_seconds;
    struct bytes text; /* valid until the next reply */
};

/* Starts the process and loads the function, unless that is done. */
int python_prepare(struct python *python, struct error *err) MUST_CHECK;
/* A process that has died shows in the reply. */
void python_send(struct python *python, const struct request *request);
/* Adds the value, if the reply has one, to `value`. `deadline` is as for child_await. */
int python_receive(struct python *python, double deadline, struct spool *value, struct reply *reply,
                   struct error *err) MUST_CHECK;
/* For a reply that is not REPLY_DONE, to a request that had to succeed. Returns -1. */
int python_explain(struct python *python, const struct reply *reply, const char *what,
                   struct error *err);
/* Lets the process exit as a script does, closing its files. */
void python_release(struct python *python);

/* Cuts a reply's text after its first line, and returns that line. */
struct bytes reply_take_line(struct reply *reply);
