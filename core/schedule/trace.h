/* The file `trace` in a run's folder: a row for each time that a task ran, about 25 bytes each. */
#pragma once

#include "core/schedule/frame_log.h"
#include "core/schedule/outcome.h"
#include "core/schedule/run_record.h"

struct task_usage {
    double start, seconds; /* start is a Unix time, by the worker's clock */
    double cpu_seconds;
    uint64_t peak_memory; /* bytes: the most that the worker's process, or a child, has held */
};

struct trace_row {
    size_t index, worker;
    enum task_outcome outcome;
    struct task_usage usage;
    const char *name; /* only for one that failed, or was among the slowest of its phase so far */
    const char *failure; /* why it failed, or NULL */
};

/* A phase names at least this many of its slowest tasks. */
enum { TRACE_SLOWEST = 10 };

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

/* The writer. A trace is only for reports, so one that cannot be written ends early, silently. */
struct trace {
    struct frame_log log;
    struct buffer pending;
    double phase_start;
    bool is_open;
};

void trace_open(struct trace *trace, const struct run *run);
void trace_add_phase(struct trace *trace, const struct trace_phase *phase);
void trace_add_row(struct trace *trace, const struct trace_row *row);
void trace_flush(struct trace *trace);
void trace_close(struct trace *trace);
