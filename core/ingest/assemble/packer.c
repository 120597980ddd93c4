#include "core/ingest/assemble/packer.h"

static uint64_t tolerance(uint64_t target_bytes)
{
    return target_bytes / 20;
}

uint64_t packer_group_room(const struct output_options *output, uint64_t footer_bytes)
{
    uint64_t target = output->target_bytes;
    if (output->max_records_per_file)
        return UINT32_MAX;
    /* Metadata this big waives the target. Groups of a row or two would only bloat the table, so
     * aim at one group a file. */
    if (footer_bytes > tolerance(target))
        return MAX(target - MIN(target, footer_bytes), footer_bytes);
    /* Steps under a tenth cannot jump the range of 95% to 105%. The rest of that tenth allows for
     * a file's overhead being a little smaller than foretold. */
    return MAX(target * 9 / 100 - footer_bytes, 1);
}

static uint64_t group_bytes(const struct piece *group)
{
    return group->extent.size + group->footer_bytes;
}

size_t packer_take(const struct piece *groups, size_t count, uint64_t overhead,
                   uint64_t target_bytes)
{
    uint64_t size = overhead + group_bytes(&groups[0]);
    size_t fitting = 1;
    size_t nearest = 1;
    for (; fitting < count; fitting++) {
        uint64_t next = size + group_bytes(&groups[fitting]);
        if (next > target_bytes + tolerance(target_bytes))
            return nearest;
        bool is_nearer = next + size <= 2 * target_bytes;
        if (is_nearer || size < target_bytes - tolerance(target_bytes) / 2)
            nearest = fitting + 1;
        size = next;
    }
    return count; /* rather a little over than a tiny last file */
}

bool packer_meets_target(uint64_t size, bool is_last, uint64_t target_bytes)
{
    return size <= target_bytes + tolerance(target_bytes) &&
           (is_last || size >= target_bytes - tolerance(target_bytes));
}
