#include "slurm/partition.h"

static bool within(uint64_t amount, uint64_t limit)
{
    return limit == 0 || amount <= limit;
}

bool partition_admits(const struct partition *partition, const struct job_shape *shape)
{
    uint64_t nodes = shape->amounts[SIZE_NODES];
    uint64_t cpus = shape->amounts[SIZE_CPUS];
    uint64_t memory = job_shape_node_memory(shape);
    uint64_t big_enough = 0;
    for (size_t i = 0; i < partition->size_count; i++)
        if (partition->sizes[i].cpus >= cpus && partition->sizes[i].memory >= memory)
            big_enough += partition->sizes[i].count;
    return nodes <= big_enough && within(nodes, partition->max_nodes) &&
           within(cpus, partition->max_cpus) && within(memory, partition->max_memory) &&
           within(shape->amounts[SIZE_TIME], partition->max_seconds);
}

uint64_t partition_most(const struct partition *partition, struct job_shape shape,
                        enum size_kind kind)
{
    uint64_t low = 0;
    uint64_t high = shape.amounts[kind];
    while (low < high) {
        shape.amounts[kind] = high - (high - low) / 2;
        if (partition_admits(partition, &shape))
            low = shape.amounts[kind];
        else
            high = shape.amounts[kind] - 1;
    }
    return low;
}
