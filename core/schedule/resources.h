/* What this process may use of its host, which is often far less than the hardware. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Below this a task would spend its time spilling. */
#define LEAST_SLOT_MEMORY (UINT64_C(256) << 20)

/* The least of the CPU affinity, the cgroup (v1 or v2) quota and Slurm's allocation. */
size_t resources_cpus(void);
/* The CPUs that Slurm allocated on this node, or 0 outside an allocation. */
size_t resources_slurm_cpus(void);
/* Bytes: the least of the host's memory, the cgroup limit and Slurm's allocation. */
uint64_t resources_memory(void);
/* Bytes: the most that this process has held. */
uint64_t resources_peak_memory(void);

/* How many tasks to run at once: one per CPU, or fewer if memory is short. At least 1. */
size_t resources_slots(size_t cpus, uint64_t memory);
/* What each of `slots` tasks may use, leaving some for the master and the libraries. */
uint64_t resources_share(uint64_t memory, size_t slots);

static inline size_t resources_default_workers(void)
{
    return resources_slots(resources_cpus(), resources_memory());
}
