/* Runs the master's orders, on either engine: a queue of tasks, and a thread for each slot, which
 * starts when it is first needed. */
#pragma once

#include "core/schedule/mailbox.h"
#include "core/schedule/task.h"

struct worker_setup {
    size_t number, slots;
    uint64_t slot_memory;
    bool many_hosts;
    const struct task_kind *const *task_kinds; /* ends with NULL */
    struct mailbox *mailbox;                   /* where its reports go */
};

struct worker;

struct worker *worker_create(const struct worker_setup *setup);
/* Stops the running tasks, and waits for them. Accepts NULL. */
void worker_destroy(struct worker *worker);

/* Takes the orders without waiting for any task. Call from one thread. */
void worker_obey(struct worker *worker, struct bytes orders);

/* How many tasks it holds, running or queued. */
size_t worker_load(struct worker *worker);
