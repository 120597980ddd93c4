/* The worker's side of a job. A task is a small value that can be sent, and run again or twice at
 * once, so what it writes needs a name of its own or an atomic rename. */
#pragma once

#include <stdatomic.h>

#include "core/base/buffer.h"

/* What a task's child processes used, which its worker cannot see. */
struct child_usage {
    double cpu_seconds;
    uint64_t peak_memory;
};

/* What a worker tells the tasks that it runs. */
struct task_env {
    uint64_t memory_bytes;        /* this task slot's share; must not change what a task writes */
    bool many_hosts;              /* other hosts read what tasks write, and this one may be lost */
    const atomic_bool *stop;      /* set when the result is no longer wanted; long tasks poll it */
    struct child_usage *children; /* zeroed before each task, which may fill it in for the trace */
};

struct task_kind {
    const char *name;
    /* Builds a slot's state for a phase. `context` and `env` outlive the state. */
    void *(*open)(struct bytes context, const struct task_env *env, struct error *err);
    /* Appends the task's result. A failure of kind ERROR_SYSTEM is retried; any other ends the
     * phase. The state is closed after a failure. */
    int (*run)(void *state, struct bytes task, struct buffer *result, struct error *err);
    /* Called when the phase changes or the worker parks. */
    void (*close)(void *state);
};

static inline int task_check_stop(const struct task_env *env, struct error *err)
{
    return atomic_load(env->stop) ? error_set(err, ERROR_INTERRUPTED, "stopped") : 0;
}
