#include "core/schedule/threads.h"

#include "core/schedule/resources.h"
#include "core/schedule/stop_signal.h"
#include "core/schedule/worker.h"

struct threads {
    struct worker **workers;
    struct mailbox mailbox;
};

static void threads_send(void *arg, size_t worker, struct bytes orders)
{
    struct threads *threads = arg;
    worker_obey(threads->workers[worker], orders);
}

static void threads_receive(void *arg, double seconds, struct buffer *reports)
{
    struct threads *threads = arg;
    mailbox_collect(&threads->mailbox, seconds, reports);
}

int threads_drive(struct run *run, const struct job_kind *kind, size_t count, struct error *err)
{
    struct threads threads = {.workers = memory_new(count, sizeof *threads.workers)};
    struct worker_shape *shapes = memory_new(count, sizeof *shapes);
    struct worker_setup setup = {.slots = 1,
                                 .slot_memory = resources_share(resources_memory(), count),
                                 .task_kinds = kind->task_kinds,
                                 .mailbox = &threads.mailbox};
    mailbox_init(&threads.mailbox);
    for (; setup.number < count; setup.number++) {
        threads.workers[setup.number] = worker_create(&setup);
        shapes[setup.number].slots = setup.slots;
    }
    struct engine engine = {.name = "local",
                            .workers = shapes,
                            .worker_count = count,
                            .arg = &threads,
                            .send = threads_send,
                            .receive = threads_receive};
    struct stop_handlers handlers;
    stop_signal_catch(&handlers);
    int result = engine_drive(&engine, run, kind, err);
    stop_signal_restore(&handlers);

    for (size_t i = 0; i < count; i++)
        worker_destroy(threads.workers[i]);
    mailbox_release(&threads.mailbox);
    free(threads.workers);
    free(shapes);
    return result;
}
