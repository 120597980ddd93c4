/* The two parts that a rank can play, and their conversation: each worker says hello and is
 * welcomed, orders and reports flow, and the master says goodbye and is answered. */
#pragma once

#include "mpi_worker/channel.h"
#include "mpi_worker/rank.h"

enum { MASTER_RANK = 0 };

enum tag {
    TAG_HELLO,   /* a struct node */
    TAG_WELCOME, /* a struct seat */
    TAG_DATA,    /* see core/schedule/protocol.h */
    TAG_GOODBYE,
};

/* How long either side waits for the last messages, which a dead rank never sends. */
#define GOODBYE_SECONDS 2.0

/* Both return the exit code. */
int master_play(struct channel *channel, size_t rank_count, const char *run_dir, job_finder *find);
int worker_play(struct channel *channel, job_finder *find);
