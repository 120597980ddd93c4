/* What the master and the workers say to each other, on either engine. Messages are laid end to
 * end, so that one transfer carries as many as are ready. */
#pragma once

#include "core/base/wire.h"
#include "core/schedule/scheduler.h"
#include "core/schedule/trace.h"

enum order_kind {
    ORDER_PHASE, /* later tasks are of the kind `text`, with the context `data` */
    ORDER_RUN,   /* `task`, whose value is `data` */
    ORDER_RECALL,
    ORDER_CANCEL,
    ORDER_REST,  /* the phase is over: stop its tasks, and close its states */
    ORDER_PARK,  /* the same, and return the memory to the system */
    ORDER_PROBE, /* say whether the file `text` exists */
};

struct order {
    enum order_kind kind;
    struct task_id task;
    const char *text;
    struct bytes data;
};

enum report_kind {
    REPORT_TASK,   /* `data` is the result, or after a failure the error */
    REPORT_PROBE,  /* `number` is 0 or an errno */
    REPORT_ALIVE,  /* a heartbeat */
    REPORT_SIGNAL, /* the worker received the signal `number` */
};

struct report {
    enum report_kind kind;
    size_t worker;
    int number;
    struct task_id task;
    enum task_outcome outcome;
    struct task_usage usage; /* zeros if the task never started */
    struct bytes data;
};

void order_put(struct buffer *out, const struct order *order);
void report_put(struct buffer *out, const struct report *report);
/* These return false at the end. What they fill in points into the bytes being read. */
bool order_get(struct wire *in, struct order *order);
bool report_get(struct wire *in, struct report *report);
