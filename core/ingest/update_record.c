/* Makes the next manifest from what was read and from what the present one knows of the rest. */
#include "core/ingest/update.h"

#include "core/base/file.h"
#include "core/ingest/store/partition_set.h"

static struct bytes keep_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_copy(arena, bytes.size ? bytes.data : "", bytes.size), bytes.size};
}

/* Partitions keep their numbers until all is rebuilt, so stored sets need no translation. Returns
 * the number for each of the conversion's. */
static const uint32_t *number_partitions(struct update *update)
{
    const struct interner *known = &update->store->manifest.partitions;
    const struct interner *fed = conversion_partitions(update->conversion);
    for (uint32_t i = 0; i < known->count && !update->changes->rebuild_cause; i++)
        interner_add(&update->next.partitions, known->items[i]);
    uint32_t *numbers = arena_new(&update->arena, fed->count, sizeof *numbers);
    for (uint32_t i = 0; i < fed->count; i++)
        numbers[i] = interner_add(&update->next.partitions, fed->items[i]);
    return numbers;
}

static void record_facts(struct update *update, size_t index, const uint32_t *partition_numbers)
{
    struct manifest_input *input = &update->next.inputs[index];
    struct input_facts facts = conversion_facts(update->conversion, index);
    input->rows = facts.rows;
    input->bad_rows = facts.bad_rows;
    input->bad_values = facts.bad_values;
    input->evidence = facts.evidence;
    input->findings = facts.checks;

    uint32_t *numbers = memory_new(facts.partition_count, sizeof *numbers);
    for (size_t i = 0; i < facts.partition_count; i++)
        numbers[i] = partition_numbers[facts.partitions[i]];
    struct buffer set = {0};
    partition_set_put(&set, numbers, facts.partition_count);
    input->partitions = keep_bytes(&update->next.arena, buffer_bytes(&set));
    buffer_release(&set);
    free(numbers);
}

static void record_inputs(struct update *update)
{
    struct manifest *next = &update->next;
    const uint32_t *partition_numbers = number_partitions(update);
    next->input_count = update->changes->held_count;
    next->inputs = arena_new(&next->arena, next->input_count, sizeof *next->inputs);
    for (size_t i = 0; i < next->input_count; i++) {
        const struct tracked_input *tracked = &update->changes->inputs[i];
        struct manifest_input *input = &next->inputs[i];
        if (tracked->state == INPUT_NEW || tracked->state == INPUT_CHANGED)
            input->generation = next->generation;
        else
            *input = *tracked->was;
        input->path = store_shorten(update->store, tracked->file.path);
        input->stamp = (struct stamp){tracked->file.size, tracked->file.modified_ns};
        input->changed_ns = tracked->file.changed_ns;
        input->fingerprint = tracked->fingerprint;
        input->inode = tracked->fingerprint ? tracked->file.inode : 0;
        if (tracked->is_read)
            record_facts(update, i, partition_numbers);
    }
}

void update_record(struct update *update)
{
    const struct store *store = update->store;
    const struct table_config *table = store->table;
    update->next = (struct manifest){
        .generation = store->manifest.generation + 1,
        .run = path_name(pool_run_dir(update->pool)),
        .folder = store->shown_folder,
        .root = strcmp(table->root, table->project_dir) ? store_shorten(store, table->root) : "",
        .home_inode = store->home_inode,
        .format = table->output.format,
        .schema = conversion_schema(update->conversion),
        .stored_column_count = conversion_layout(update->conversion)->stored.count,
    };
    for (enum config_aspect aspect = 0; aspect <= ASPECT_CHECKS; aspect++)
        update->next.config[aspect] = table_config_digest(table, aspect);
    record_inputs(update);
}
