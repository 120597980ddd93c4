#include "core/schedule/protocol.h"

static void id_put(struct buffer *out, struct task_id task)
{
    wire_put(out, task.phase);
    wire_put(out, task.index);
}

static void id_get(struct wire *in, struct task_id *task)
{
    task->phase = (uint32_t)wire_get(in);
    task->index = wire_get(in);
}

void order_put(struct buffer *out, const struct order *order)
{
    wire_put(out, order->kind);
    id_put(out, order->task);
    wire_put_string(out, order->text);
    wire_put_bytes(out, order->data);
}

bool order_get(struct wire *in, struct order *order)
{
    order->kind = (enum order_kind)wire_get(in);
    id_get(in, &order->task);
    order->text = wire_get_string(in);
    order->data = wire_get_bytes(in);
    return !in->broken;
}

void report_put(struct buffer *out, const struct report *report)
{
    wire_put(out, report->kind);
    wire_put(out, report->worker);
    if (report->kind != REPORT_TASK) {
        wire_put_signed(out, report->number);
        return;
    }
    id_put(out, report->task);
    wire_put(out, report->outcome);
    wire_put_double(out, report->usage.start);
    wire_put_double(out, report->usage.seconds);
    wire_put_double(out, report->usage.cpu_seconds);
    wire_put(out, report->usage.peak_memory);
    wire_put_bytes(out, report->data);
}

bool report_get(struct wire *in, struct report *report)
{
    report->kind = (enum report_kind)wire_get(in);
    report->worker = wire_get(in);
    if (report->kind != REPORT_TASK) {
        report->number = (int)wire_get_signed(in);
        return !in->broken;
    }
    id_get(in, &report->task);
    report->outcome = (enum task_outcome)wire_get(in);
    report->usage.start = wire_get_double(in);
    report->usage.seconds = wire_get_double(in);
    report->usage.cpu_seconds = wire_get_double(in);
    report->usage.peak_memory = wire_get(in);
    report->data = wire_get_bytes(in);
    return !in->broken;
}
