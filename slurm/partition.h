/* What a Slurm partition can hold. Memory is in MiB and time in seconds; a limit of 0 is none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum size_kind { SIZE_NODES, SIZE_CPUS, SIZE_MEMORY, SIZE_TIME, SIZE_COUNT };

/* An allocation to ask for. CPUs are per node, and a memory of 0 is all of each node's. */
struct job_shape {
    uint64_t amounts[SIZE_COUNT];
    bool memory_is_per_cpu; /* otherwise per node */
};

static inline uint64_t job_shape_node_memory(const struct job_shape *shape)
{
    return shape->amounts[SIZE_MEMORY] * (shape->memory_is_per_cpu ? shape->amounts[SIZE_CPUS] : 1);
}

/* `count` nodes of one size. */
struct node_size {
    uint64_t cpus, memory, count;
};

struct partition {
    const char *name;
    bool is_default, is_up;
    uint64_t min_nodes, max_nodes, max_seconds;
    uint64_t max_cpus, max_memory; /* per node */
    uint64_t max_memory_per_cpu;   /* Slurm adds CPUs to a job that asks for more */
    const struct node_size *sizes;
    size_t size_count;
};

struct partition_list {
    struct partition *items;
    size_t count;
};

/* Whether the partition's limits and nodes allow the job, were the partition empty. */
bool partition_admits(const struct partition *partition, const struct job_shape *shape);
/* The most of `kind`, up to the shape's own amount, that it admits with the rest as they are. */
uint64_t partition_most(const struct partition *partition, struct job_shape shape,
                        enum size_kind kind);
