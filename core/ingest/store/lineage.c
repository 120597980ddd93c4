#include "core/ingest/store/lineage.h"

#include "core/ingest/store/partition_set.h"

struct feeders {
    uint32_t *inputs;
    size_t count, capacity;
};

/* The inputs of each partition. */
static struct feeders *find_feeders(const struct manifest *manifest)
{
    struct feeders *all = memory_new(manifest->partitions.count, sizeof *all);
    for (uint32_t i = 0; i < manifest->input_count; i++) {
        struct partition_cursor cursor = partition_set_open(manifest->inputs[i].partitions);
        for (uint32_t number; partition_set_next(&cursor, &number);) {
            struct feeders *own = &all[number];
            own->inputs = memory_grow(own->inputs, &own->capacity, own->count + 1, sizeof i);
            own->inputs[own->count++] = i;
        }
    }
    return all;
}

void lineage_visit(const struct manifest *manifest,
                   void (*visit)(void *arg, const struct lineage *), void *arg)
{
    struct feeders *feeders = find_feeders(manifest);
    struct lineage group = {.inputs = memory_new(manifest->input_count, sizeof *group.inputs)};
    for (size_t at = 0; at < manifest->output_count; at += group.file_count) {
        const struct manifest_output *first = group.files = &manifest->outputs[at];
        for (group.file_count = 1; at + group.file_count < manifest->output_count;
             group.file_count++)
            if (first[group.file_count].partition != first->partition ||
                first[group.file_count].generation != first->generation)
                break;
        group.input_count = 0;
        const struct feeders *own = &feeders[first->partition];
        for (size_t i = 0; i < own->count; i++) {
            const struct manifest_input *input = &manifest->inputs[own->inputs[i]];
            if (input->generation >= first->first_generation &&
                input->generation <= first->generation)
                group.inputs[group.input_count++] = input;
        }
        visit(arg, &group);
    }
    for (uint32_t i = 0; i < manifest->partitions.count; i++)
        free(feeders[i].inputs);
    free(feeders);
    free(group.inputs);
}
