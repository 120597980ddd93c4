#include "core/map/receipt.h"

#include "core/base/message.h"

enum { SHOWN_TRACEBACK_BYTES = 6000 };

static void seconds_put(struct buffer *out, double seconds)
{
    wire_put(out, (uint64_t)(MAX(seconds, 0) * 1e6));
}

void attempt_put(struct buffer *out, const struct attempt *attempt)
{
    seconds_put(out, attempt->seconds);
    seconds_put(out, attempt->cpu_seconds);
    wire_put_bytes(out, attempt->error);
    wire_put_bytes(out, attempt->traceback);
    blob_put(out, attempt->out);
    blob_put(out, attempt->err);
}

struct attempt attempt_get(struct wire *in)
{
    struct attempt attempt;
    attempt.seconds = (double)wire_get(in) / 1e6;
    attempt.cpu_seconds = (double)wire_get(in) / 1e6;
    attempt.error = wire_get_bytes(in);
    attempt.traceback = wire_get_bytes(in);
    attempt.out = blob_get(in);
    attempt.err = blob_get(in);
    return attempt;
}

void call_receipt_put(struct buffer *out, const struct call_receipt *receipt)
{
    wire_put(out, receipt->has_failed);
    wire_put(out, receipt->task);
    wire_put_bytes(out, receipt->label);
    wire_put(out, receipt->figures);
    blob_put(out, receipt->value);
    buffer_append(out, receipt->attempts.data, receipt->attempts.size);
}

int call_receipt_get(struct call_receipt *receipt, struct bytes bytes, struct error *err)
{
    struct wire in = wire_open(bytes);
    *receipt = (struct call_receipt){.has_failed = wire_get(&in)};
    receipt->task = wire_get(&in);
    receipt->label = wire_get_bytes(&in);
    receipt->figures = wire_get(&in);
    receipt->value = blob_get(&in);
    receipt->attempts = in.rest;
    do {
        receipt->last = attempt_get(&in);
        receipt->seconds += receipt->last.seconds;
        receipt->cpu_seconds += receipt->last.cpu_seconds;
        receipt->attempt_count++;
    } while (in.rest.size && !in.broken);
    return wire_check(&in, "a task's result", err);
}

bool call_receipt_has_failed(struct bytes bytes)
{
    struct wire in = wire_open(bytes);
    return wire_get(&in);
}

static void name_put(const struct call_receipt *receipt, struct buffer *out)
{
    buffer_format(out, "task %zu", receipt->task + 1);
    if (receipt->label.size)
        buffer_format(out, " (%s)", quoted_text(receipt->label).text);
}

void call_receipt_describe(const struct call_receipt *failure, struct buffer *out)
{
    name_put(failure, out);
    buffer_format(out, ": %.*s", BYTES_ARG(failure->last.error));
}

void call_receipt_explain(struct bytes bytes, struct buffer *name, struct buffer *failure)
{
    struct call_receipt receipt;
    struct error damaged;
    if (call_receipt_get(&receipt, bytes, &damaged) < 0)
        return;
    name_put(&receipt, name);
    buffer_append(failure, receipt.last.error.data, receipt.last.error.size);
}

int call_receipt_blame(const struct call_receipt *first_failure, size_t failed, size_t total,
                       struct error *err)
{
    struct buffer first = {0};
    call_receipt_describe(first_failure, &first);
    struct bytes traceback = first_failure->last.traceback;
    while (traceback.size && traceback.data[traceback.size - 1] == '\n')
        traceback.size--;
    size_t shown = MIN(traceback.size, SHOWN_TRACEBACK_BYTES);
    if (shown)
        buffer_format(&first, "\n%.*s", (int)shown, traceback.data + traceback.size - shown);
    error_set(err, ERROR_FAILED, "%zu of %zu task%s failed; the first is %s", failed, total,
              plural(total), buffer_string(&first));
    buffer_release(&first);
    return error_hint(err, "`fairway results --show tasks` lists every error, and `fairway retry` "
                           "runs the failed tasks again");
}
