/* The two parts that a rank can play, and their conversation: each worker says hello and is
 * welcomed, orders and reports flow, and the master says goodbye. */
#pragma once

#include "mpi_worker/channel.h"
#include "mpi_worker/rank.h"

enum { MASTER_RANK = 0 };

enum tag {
    TAG_HELLO,   /* a struct node */
    TAG_WELCOME, /* a struct seat */
    TAG_DATA,    /* see core/schedule/protocol.h */
    TAG_GOODBYE,
    TAG_ABANDON, /* a goodbye after which MPI_Finalize would wait for ranks that are gone */
};

struct role_end {
    int exit_code;
    bool may_finalize;
};

struct role_end master_play(struct channel *channel, size_t rank_count, const char *run_dir,
                            job_finder *find);
struct role_end worker_play(struct channel *channel, job_finder *find);
