#pragma once

/* How one run of a task ended. Traces store these numbers. */
enum task_outcome {
    TASK_DONE,
    TASK_FAILED,     /* would fail again */
    TASK_FALTERED,   /* a system call failed, so it may be retried */
    TASK_STOPPED,    /* cancelled, or handed back before it started */
    TASK_SUPERSEDED, /* done, but another copy was first */
    TASK_LOST,       /* its worker fell silent */
};
