/* Runs a user's command or function on one input, in a child process, with retries. A failure of
 * the user's code is no failure of the task: its receipt tells of it. */
#pragma once

#include "core/map/python.h"
#include "core/schedule/task.h"

/* A call's result is a receipt, and a step's a number. */
extern const struct task_kind user_task_kind;

struct user_context {
    struct bytes spec;
    const char *work; /* NULL runs tasks in the foreground, once each */
    const char *staging_dir, *figure_dir;
    bool has_rivals; /* several tasks run at once */
};

void user_context_put(struct buffer *out, const struct user_context *context);
/* A call of map's has its stored input as the payload: see inputs.h. */
void user_task_put(struct buffer *out, const struct request *request);
