/* The file `trace` in a run's folder: a row for each time that a task ran, about 25 bytes each. */
#pragma once

#include "core/schedule/run_record.h"

enum task_outcome {
    TASK_DONE,
    TASK_FAILED,     /* would fail again */
    TASK_FALTERED,   /* a system call failed, so it may be retried */
    TASK_STOPPED,    /* cancelled, or handed back before it started */
    TASK_SUPERSEDED, /* done, but another copy was first */
    TASK_LOST,       /* its worker fell silent */
};

struct task_usage {
    double start, seconds; /* start is a Unix time, by the worker's clock */
    double cpu_seconds;
    uint64_t peak_memory; /* bytes: the most that the worker's process has held so far */
};

struct trace_row {
    size_t index, worker;
    enum task_outcome outcome;
    struct task_usage usage;
};

struct trace_phase {
    const char *label;
    double start;              /* Unix time */
    size_t task_count, reused; /* reused tasks have no row */
};

/* Each phase is followed by its rows, in the order that they ended. A callback may be NULL. */
struct trace_visitor {
    void *arg;
    void (*phase)(void *arg, const struct trace_phase *phase);
    void (*row)(void *arg, const struct trace_row *row);
};

/* Streams the rows of every attempt so far. A run that has not started has none. */
int trace_read(const struct run *run, const struct trace_visitor *visitor,
               struct error *err) MUST_CHECK;
