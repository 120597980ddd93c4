/* Messages between ranks. No call waits for another rank, which may be dead; and since MPI's own
 * waiting spins, callers sleep between polls. */
#pragma once

#include "core/base/buffer.h"

struct message {
    int rank, tag;
    struct bytes bytes; /* valid until the next channel_poll */
};

/* It lasts as long as the process, since MPI may hold its buffers until then. */
struct channel;

struct channel *channel_create(void);

/* Copies the bytes. */
void channel_send(struct channel *channel, int rank, int tag, struct bytes bytes);
/* Whether a message has come. Those from one rank come in order. */
bool channel_poll(struct channel *channel, struct message *message);
/* Whether any message is still on its way in or out. */
bool channel_is_busy(const struct channel *channel);

/* How long to sleep when nothing has happened for `quiet` seconds. The answer to a message comes
 * soon or much later, so sleeps lengthen with the silence, to a 50th of it. */
double channel_pause(const struct channel *channel, double quiet);
