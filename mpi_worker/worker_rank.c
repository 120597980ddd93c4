/* A worker rank's main thread only carries messages, so heartbeats go on however long tasks take.
 */
#include "core/base/clock.h"
#include "core/schedule/stop_signal.h"
#include "core/schedule/worker.h"
#include "mpi_worker/layout.h"
#include "mpi_worker/roles.h"

/* With every slot busy no order is urgent, and a task that ends cuts the pause short. */
#define FULL_PAUSE 2e-3
/* How long a task that still runs at the end has to stop, and so to end its child processes. */
#define STOPPING_SECONDS 2.0
#define STOPPING_PAUSE 1e-3

struct courier {
    struct channel *channel;
    struct seat seat;
    struct worker *worker;
    struct mailbox mailbox;
    struct buffer reports;
    double last_work, last_sent;
    int forwarded_signal;
};

static struct message welcome_await(struct channel *channel)
{
    struct buffer hello = {0};
    struct node node = node_here();
    node_put(&hello, &node);
    channel_send(channel, MASTER_RANK, TAG_HELLO, buffer_bytes(&hello));
    buffer_release(&hello);

    struct message answer;
    for (double start = clock_now(); !channel_poll(channel, &answer);)
        clock_sleep(channel_pause(channel, clock_now() - start));
    return answer;
}

static void reports_carry(struct courier *courier)
{
    double pause = channel_pause(courier->channel, clock_now() - courier->last_work);
    if (worker_load(courier->worker) >= courier->seat.slots)
        pause = MAX(pause, FULL_PAUSE);
    struct buffer *reports = &courier->reports;
    mailbox_collect(&courier->mailbox, pause, reports);

    double now = clock_now();
    if (reports->size)
        courier->last_work = now;
    int signal = stop_signal_received();
    if (signal != courier->forwarded_signal)
        report_put(reports,
                   &(struct report){REPORT_SIGNAL, courier->seat.number, .number = signal});
    courier->forwarded_signal = signal;
    if (!reports->size && now - courier->last_sent >= courier->seat.heartbeat_seconds)
        report_put(reports, &(struct report){REPORT_ALIVE, .worker = courier->seat.number});
    if (!reports->size)
        return;
    channel_send(courier->channel, MASTER_RANK, TAG_DATA, buffer_bytes(reports));
    courier->last_sent = now;
    buffer_release(reports);
}

static void courier_run(struct courier *courier)
{
    for (;;) {
        for (struct message message; channel_poll(courier->channel, &message);) {
            if (message.tag == TAG_GOODBYE)
                return;
            worker_obey(courier->worker, message.bytes);
            courier->last_work = clock_now();
        }
        reports_carry(courier);
    }
}

/* The master has cancelled whatever still runs. A task that does not stop is left to die with the
 * process, and then needs its worker and mailbox to the last. */
static void courier_destroy(struct courier *courier)
{
    double deadline = clock_now() + STOPPING_SECONDS;
    for (; worker_load(courier->worker); clock_sleep(STOPPING_PAUSE))
        if (clock_now() > deadline)
            return;
    worker_destroy(courier->worker);
    mailbox_release(&courier->mailbox);
    buffer_release(&courier->reports);
    free(courier);
}

static int job_serve(struct channel *channel, struct seat seat, job_finder *find, struct error *err)
{
    const struct job_kind *kind = find(seat.job_kind, err);
    if (!kind)
        return -1;
    struct courier *courier = memory_new(1, sizeof *courier);
    *courier = (struct courier){channel, seat, .last_work = clock_now()};
    mailbox_init(&courier->mailbox);
    struct worker_setup setup = {seat.number,     seat.slots,       seat.slot_memory,
                                 seat.many_hosts, kind->task_kinds, &courier->mailbox};
    courier->worker = worker_create(&setup);
    courier_run(courier);
    courier_destroy(courier);
    return 0;
}

static void goodbye_answer(struct channel *channel)
{
    double deadline = clock_now() + GOODBYE_SECONDS;
    struct message none;
    channel_send(channel, MASTER_RANK, TAG_GOODBYE, bytes_of(""));
    while (!channel_poll(channel, &none) && channel_is_busy(channel) && clock_now() < deadline)
        clock_sleep(STOPPING_PAUSE);
}

int worker_play(struct channel *channel, job_finder *find)
{
    struct error err;
    struct message answer = welcome_await(channel);
    if (answer.tag == TAG_WELCOME && job_serve(channel, seat_get(answer.bytes), find, &err) < 0)
        return error_report(&err);
    goodbye_answer(channel);
    return 0;
}
