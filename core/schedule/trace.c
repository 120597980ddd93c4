#include "core/schedule/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include "core/base/wire.h"

enum { PENDING_LIMIT = 256 << 10 };

/* An entry starts with this, or with a row's outcome plus 1. */
enum { ENTRY_PHASE = 0 };

static const struct frame_format format = {"FWTRACE", 1};

static void time_put(struct buffer *out, double seconds)
{
    wire_put_signed(out, llround(seconds * 1e6));
}

static double time_get(struct wire *in)
{
    return (double)wire_get_signed(in) / 1e6;
}

void trace_open(struct trace *trace, const struct run *run)
{
    struct error ignored;
    char *path = run_path(run, "trace");
    *trace = (struct trace){0};
    trace->is_open =
        frame_log_open(&trace->log, path, O_RDWR | O_CREAT, format, NULL, &ignored) == 0;
    free(path);
}

void trace_add_phase(struct trace *trace, const struct trace_phase *phase)
{
    struct buffer *out = &trace->pending;
    trace->phase_start = phase->start;
    wire_put(out, ENTRY_PHASE);
    wire_put_string(out, phase->label);
    time_put(out, phase->start);
    wire_put(out, phase->task_count);
    wire_put(out, phase->reused);
}

void trace_add_row(struct trace *trace, const struct trace_row *row)
{
    struct buffer *out = &trace->pending;
    wire_put(out, row->outcome + 1U);
    wire_put(out, row->index);
    wire_put(out, row->worker);
    time_put(out, row->usage.start - trace->phase_start);
    time_put(out, row->usage.seconds);
    time_put(out, row->usage.cpu_seconds);
    wire_put(out, row->usage.peak_memory / 1024);
    wire_put_string(out, row->name);
    wire_put_string(out, row->failure);
    if (out->size > PENDING_LIMIT)
        trace_flush(trace);
}

void trace_flush(struct trace *trace)
{
    struct error ignored;
    if (trace->is_open && trace->pending.size)
        trace->is_open =
            frame_log_append(&trace->log, buffer_bytes(&trace->pending), &ignored) == 0;
    trace->pending.size = 0;
}

void trace_close(struct trace *trace)
{
    trace_flush(trace);
    frame_log_close(&trace->log);
    buffer_release(&trace->pending);
}

struct reading {
    const struct trace_visitor *visitor;
    double phase_start;
};

static void phase_read(struct reading *reading, struct wire *in)
{
    struct trace_phase phase;
    phase.label = wire_get_string(in);
    phase.start = reading->phase_start = time_get(in);
    phase.task_count = wire_get(in);
    phase.reused = wire_get(in);
    if (reading->visitor->phase && !in->broken)
        reading->visitor->phase(reading->visitor->arg, &phase);
}

static void row_read(const struct reading *reading, enum task_outcome outcome, struct wire *in)
{
    struct trace_row row = {.outcome = outcome};
    row.index = wire_get(in);
    row.worker = wire_get(in);
    row.usage.start = reading->phase_start + time_get(in);
    row.usage.seconds = time_get(in);
    row.usage.cpu_seconds = time_get(in);
    row.usage.peak_memory = wire_get(in) * 1024;
    row.name = wire_get_string(in);
    row.failure = wire_get_string(in);
    if (reading->visitor->row && !in->broken)
        reading->visitor->row(reading->visitor->arg, &row);
}

static int entries_read(void *arg, struct bytes frame, uint64_t offset, struct error *err)
{
    (void)offset;
    struct wire in = wire_open(frame);
    while (in.rest.size) {
        uint64_t entry = wire_get(&in);
        if (entry == ENTRY_PHASE)
            phase_read(arg, &in);
        else
            row_read(arg, (enum task_outcome)(entry - 1), &in);
    }
    return wire_check(&in, "the run's trace", err);
}

int trace_read(const struct run *run, const struct trace_visitor *visitor, struct error *err)
{
    struct frame_log log;
    struct reading reading = {.visitor = visitor};
    struct frame_visitor frames = {&reading, entries_read};
    char *path = run_path(run, "trace");
    int result = frame_log_open(&log, path, O_RDONLY, format, &frames, err);
    if (result < 0 && err->kind == ERROR_SYSTEM && errno == ENOENT)
        result = 0;
    frame_log_close(&log);
    free(path);
    return result;
}
