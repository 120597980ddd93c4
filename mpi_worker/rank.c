#include "mpi_worker/rank.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/schedule/stop_signal.h"
#include "mpi_worker/contract.h"
#include "mpi_worker/roles.h"

/* MPI_Finalize waits for every rank, the lost and the given back included, and leaving without it
 * makes launchers report a crash. Open MPI can be told not to wait; with others we give up. */
enum { FINALIZE_SECONDS = 10 };

static void finalize_give_up(int number)
{
    (void)number;
    _exit(0);
}

int rank_main(int argc, char **argv, job_finder *find)
{
    if (argc != 2 || argv[1][0] == '-') {
        fputs("usage: " MPI_PROGRAM_NAME " RUN_DIR\n"
              "This is started for you by `fairway run --engine mpi` and `fairway submit`.\n",
              stderr);
        return 2;
    }
    struct stop_handlers handlers;
    stop_signal_catch(&handlers);

    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    int provided;
    int rank;
    int rank_count;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    /* A failed send is found out by the heartbeats, and must not end the other ranks. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);

    struct channel *channel = channel_create();
    int exit_code = rank == MASTER_RANK ? master_play(channel, (size_t)rank_count, argv[1], find)
                                        : worker_play(channel, find);
    fflush(NULL);
    signal(SIGALRM, finalize_give_up);
    alarm(FINALIZE_SECONDS);
    MPI_Finalize();
    /* A losing copy of a task may be stuck in a system call, and must not see libraries shut down
     * under it. */
    _exit(exit_code);
}
