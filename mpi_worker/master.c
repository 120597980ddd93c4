#include "core/base/clock.h"
#include "core/schedule/engine.h"
#include "mpi_worker/layout.h"
#include "mpi_worker/roles.h"

#define SILENCE_SECONDS 20.0
#define HEARTBEATS_PER_SILENCE 10
#define HELLO_SECONDS 120.0
#define LONGEST_PAUSE 2e-3

/* Enough reports to answer at once; more would only keep their workers waiting. */
enum { REPORT_BATCH_BYTES = 64 << 10 };

struct master {
    struct channel *channel;
    size_t rank_count;
    struct node *nodes; /* by rank */
    struct layout layout;
    double last_message;
};

static bool message_await(struct master *master, double deadline, struct message *message)
{
    while (!channel_poll(master->channel, message)) {
        double now = clock_now();
        if (now >= deadline)
            return false;
        clock_sleep(MIN(channel_pause(master->channel, now - master->last_message), LONGEST_PAUSE));
    }
    master->last_message = clock_now();
    return true;
}

static void master_send(void *arg, size_t worker, struct bytes orders)
{
    struct master *master = arg;
    channel_send(master->channel, master->layout.ranks[worker], TAG_DATA, orders);
}

static void master_receive(void *arg, double seconds, struct buffer *reports)
{
    double deadline = clock_now() + seconds;
    struct message message;
    reports->size = 0;
    while (reports->size < REPORT_BATCH_BYTES &&
           message_await(arg, reports->size ? 0 : deadline, &message))
        buffer_append(reports, message.bytes.data, message.bytes.size);
}

static int hellos_gather(struct master *master, struct error *err)
{
    double deadline = clock_now() + HELLO_SECONDS;
    master->nodes[MASTER_RANK] = node_here();
    for (size_t heard = 1; heard < master->rank_count; heard++) {
        struct message hello;
        if (!message_await(master, deadline, &hello))
            return error_set(err, ERROR_SYSTEM, "%zu of %zu workers cannot reach the master by MPI",
                             master->rank_count - heard, master->rank_count - 1);
        master->nodes[hello.rank] = node_get(hello.bytes);
    }
    if (master->rank_count > 1)
        return 0;
    error_set(err, ERROR_USAGE, "the MPI engine needs a master and a worker, but has one rank");
    return error_hint(err, "if more were launched, the launcher does not suit this MPI library: "
                           "see `srun --mpi=list`");
}

static void welcomes_send(const struct master *master, const char *job_kind, double silence)
{
    const struct layout *layout = &master->layout;
    struct buffer welcome = {0};
    for (size_t w = 0; w < layout->worker_count; w++) {
        welcome.size = 0;
        seat_put(&welcome,
                 &(struct seat){.job_kind = job_kind,
                                .number = w,
                                .slots = layout->shapes[w].slots,
                                .slot_memory = layout->slot_memory[w],
                                .many_hosts = layout->shapes[layout->worker_count - 1].host != 0,
                                .heartbeat_seconds = silence / HEARTBEATS_PER_SILENCE});
        channel_send(master->channel, layout->ranks[w], TAG_WELCOME, buffer_bytes(&welcome));
    }
    buffer_release(&welcome);
}

static double silence_seconds(void)
{
    const char *text = getenv("FAIRWAY_WORKER_TIMEOUT");
    double seconds = text ? strtod(text, NULL) : 0;
    return seconds > 0 ? seconds : SILENCE_SECONDS;
}

/* Fails only with an error that the run's status does not hold. */
static int job_drive(struct master *master, struct run *run, job_finder *find, struct error *err)
{
    const struct job_kind *kind = find(run->job.kind, err);
    if (!kind)
        return -1;
    struct layout *layout = &master->layout;
    layout_plan(layout, master->nodes, master->rank_count, !run->job.workers);
    struct engine engine = {.name = "mpi",
                            .workers = layout->shapes,
                            .worker_count = layout->worker_count,
                            .host_names = layout->host_names,
                            .silence_seconds = silence_seconds(),
                            .arg = master,
                            .send = master_send,
                            .receive = master_receive};
    welcomes_send(master, kind->name, engine.silence_seconds);
    int result = engine_drive(&engine, run, kind, err);
    return engine.has_recorded ? 0 : result;
}

/* Leaving before the answers could reset a connection whose goodbye is still unread. */
static void goodbyes_exchange(struct master *master)
{
    for (size_t rank = 1; rank < master->rank_count; rank++)
        channel_send(master->channel, (int)rank, TAG_GOODBYE, bytes_of(""));
    struct message message;
    double deadline = clock_now() + GOODBYE_SECONDS;
    for (size_t gone = 1; gone < master->rank_count && message_await(master, deadline, &message);)
        gone += message.tag == TAG_GOODBYE;
}

int master_play(struct channel *channel, size_t rank_count, const char *run_dir, job_finder *find)
{
    struct master master = {.channel = channel,
                            .rank_count = rank_count,
                            .nodes = memory_new(rank_count, sizeof *master.nodes),
                            .last_message = clock_now()};
    struct run run = {0};
    struct error err;
    bool failed = hellos_gather(&master, &err) < 0 || run_open(&run, run_dir, &err) < 0 ||
                  job_drive(&master, &run, find, &err) < 0;
    int exit_code = failed ? error_report(&err) : 0;
    goodbyes_exchange(&master);
    run_close(&run);
    layout_release(&master.layout);
    free(master.nodes);
    return exit_code;
}
