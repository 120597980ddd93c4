#include "core/jobs/registry.h"
#include "mpi_worker/rank.h"

int main(int argc, char **argv)
{
    return rank_main(argc, argv, job_kind_find);
}
