/* The life of one MPI process, master or worker. See contract.h. */
#pragma once

#include "core/schedule/pool.h"

typedef const struct job_kind *job_finder(const char *name, struct error *err);

/* Ends the process, unless the arguments are wrong: it then returns the exit code. */
int rank_main(int argc, char **argv, job_finder *find);
