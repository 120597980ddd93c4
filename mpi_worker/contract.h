/* What a launcher needs to know of the MPI program.
 *
 *     srun|mpirun -n WORKERS+1 libexec/fairway/fairway-mpi RUN_DIR
 *
 * Rank 0 is the master, and should run on the batch node, which is never named as spare. Ranks
 * must not be bound to CPUs (srun --cpu-bind=none, mpirun --bind-to none): the workers of a node
 * divide its CPUs (SLURM_CPUS_ON_NODE) and memory among themselves, and run a thread for each CPU.
 *
 * Signals may reach any or all ranks; srun and mpirun both pass SIGUSR1 on.
 *   SIGUSR1          start no more tasks, give running ones 20 seconds, save, exit
 *   SIGTERM, SIGINT  stop running tasks now, save, exit
 *
 * Exit codes mean nothing, since lost nodes falsify them either way: the program exits with 0
 * once it has recorded its end, and prints no error that it recorded. Read the status
 * (core/schedule/run_status.h) after the step has ended:
 *   attempts     has not grown: the program never started
 *   attempt      succeeded, failed, interrupted, or unfinished: launch it again
 *   tasks_saved  has grown: the attempt made progress. After a kill it may be a second behind.
 * A task that kills its worker is named, and fails the run, in the fifth attempt; so allow at
 * least RELAUNCHES_WITHOUT_PROGRESS. While the step runs, `spare_hosts` lists the nodes that may
 * be taken away; their ranks may be killed at any time.
 *
 * A frozen rank or node keeps the launcher waiting after the master has gone, so end a step that
 * outlives its recorded end. When a rank dies, mpirun sends SIGTERM to the others: an attempt that
 * was interrupted though nobody signalled the launcher is an unfinished one. */
#pragma once

#define MPI_PROGRAM_NAME "fairway-mpi"

enum { RELAUNCHES_WITHOUT_PROGRESS = 5 };
