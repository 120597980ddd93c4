#include "mpi_worker/channel.h"

#include <limits.h>
#include <mpi.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/message.h"

/* A poll costs about 17 microseconds, so the longest pause keeps a parked rank near 0.1% of a CPU.
 */
#define SHORTEST_PAUSE 20e-6
#define USUAL_PAUSE 1e-3
#define LONGEST_PAUSE 20e-3

struct transfer {
    MPI_Request request;
    int rank, tag, size;
    char *data;
    bool has_failed;
};

struct transfer_list {
    struct transfer *items;
    size_t count, capacity;
};

struct channel {
    struct transfer_list sends, receives; /* oldest first */
    char *delivered;
};

struct channel *channel_create(void)
{
    return memory_new(1, sizeof(struct channel));
}

static struct transfer *transfer_add(struct transfer_list *list, int rank, int tag, int size)
{
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    struct transfer *transfer = &list->items[list->count++];
    *transfer = (struct transfer){MPI_REQUEST_NULL, rank, tag, size,
                                  .data = memory_resize(NULL, (size_t)size + 1, 1)};
    return transfer;
}

/* Returns 1 when it is complete, 0 until then, and -1 if it has failed. */
static int transfer_test(struct transfer *transfer)
{
    int is_done = 0;
    return MPI_Test(&transfer->request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS ? is_done : -1;
}

void channel_send(struct channel *channel, int rank, int tag, struct bytes bytes)
{
    if (bytes.size > INT_MAX) {
        message_print("a task or result of %s is more than MPI can send",
                      size_text(bytes.size).text);
        _exit(1);
    }
    struct transfer *send = transfer_add(&channel->sends, rank, tag, (int)bytes.size);
    memcpy(send->data, bytes.data, bytes.size);
    MPI_Isend(send->data, send->size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &send->request);
}

static void sends_reap(struct transfer_list *sends)
{
    size_t kept = 0;
    for (size_t i = 0; i < sends->count; i++) {
        if (transfer_test(&sends->items[i]))
            free(sends->items[i].data);
        else
            sends->items[kept++] = sends->items[i];
    }
    sends->count = kept;
}

static void receive_start(struct transfer_list *receives)
{
    MPI_Message match;
    MPI_Status status;
    int is_found = 0;
    /* The first probe only moves what has arrived to where the second finds it. */
    for (int i = 0; i < 2 && !is_found; i++)
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_found, &match, &status);
    if (!is_found)
        return;
    int size;
    MPI_Get_count(&status, MPI_BYTE, &size);
    struct transfer *receive = transfer_add(receives, status.MPI_SOURCE, status.MPI_TAG, size);
    MPI_Imrecv(receive->data, size, MPI_BYTE, &match, &receive->request);
}

static bool is_next_from_its_rank(const struct transfer_list *receives, size_t at)
{
    for (size_t i = 0; i < at; i++)
        if (receives->items[i].rank == receives->items[at].rank)
            return false;
    return true;
}

bool channel_poll(struct channel *channel, struct message *message)
{
    struct transfer_list *receives = &channel->receives;
    receive_start(receives);
    for (size_t i = 0; i < receives->count; i++) {
        struct transfer *receive = &receives->items[i];
        /* A failed one stays, so that its rank falls silent and its tasks are taken back. */
        if (receive->has_failed || !is_next_from_its_rank(receives, i))
            continue;
        int progress = transfer_test(receive);
        receive->has_failed = progress < 0;
        if (progress <= 0)
            continue;
        free(channel->delivered);
        channel->delivered = receive->data;
        *message =
            (struct message){receive->rank, receive->tag, {receive->data, (size_t)receive->size}};
        memmove(receive, receive + 1, (--receives->count - i) * sizeof *receive);
        return true;
    }
    sends_reap(&channel->sends);
    return false;
}

bool channel_is_busy(const struct channel *channel)
{
    return channel->sends.count || channel->receives.count;
}

double channel_pause(const struct channel *channel, double quiet)
{
    /* A long message moves only while both of its ranks poll. */
    double longest = channel_is_busy(channel) ? USUAL_PAUSE : LONGEST_PAUSE;
    double pause = MIN(quiet / 2, MAX(USUAL_PAUSE, quiet / 50));
    return MIN(MAX(pause, SHORTEST_PAUSE), longest);
}
