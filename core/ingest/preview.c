#include "core/ingest/preview.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/ingest/append.h"
#include "core/ingest/judge.h"
#include "core/ingest/report.h"
#include "core/ingest/store/partition_set.h"
#include "core/ingest/update.h"

static int compare_names(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

static void print_partitions(const struct manifest *manifest, struct arena *arena)
{
    struct bytes *names = arena_new(arena, manifest->partitions.count, sizeof *names);
    bool *is_fed = arena_new(arena, manifest->partitions.count, sizeof *is_fed);
    size_t count = 0;
    for (size_t i = 0; i < manifest->input_count; i++)
        partition_set_mark(manifest->inputs[i].partitions, is_fed);
    for (uint32_t i = 0; i < manifest->partitions.count; i++)
        if (is_fed[i])
            names[count++] = manifest->partitions.items[i];
    qsort(names, count, sizeof *names, compare_names);
    printf("  partitions (%zu):\n", count);
    for (size_t i = 0; i < count; i++)
        printf("    %s\n", names[i].data);
}

static void print_inputs(const struct update *update)
{
    const struct changes *changes = update->changes;
    puts("  inputs:");
    for (size_t i = 0; i < changes->input_count; i++) {
        const struct tracked_input *input = &changes->inputs[i];
        uint64_t rows = i < changes->held_count ? update->next.inputs[i].rows : input->was->rows;
        printf("    %s  %s, %" PRIu64 " row%s, %s\n",
               store_shorten(update->store, input->file.path), size_text(input->file.size).text,
               rows, plural(rows), input_state_name(input->state));
    }
}

static int preview(struct update *update, struct error *err)
{
    const struct store *store = update->store;
    if (store->table->append)
        TRY(append_review_changes(update->changes, update->pool, err));
    TRY(update_read(update, err));
    update_record(update);

    uint64_t rows = manifest_add_up(&update->next).rows;
    printf("%s: %" PRIu64 " row%s for %s\n", store->table->name, rows, plural(rows),
           store->shown_folder);
    print_inputs(update);
    report_print_columns(&update->next);
    if (store->table->partition_by.count)
        print_partitions(&update->next, &update->arena);
    fflush(stdout);
    return judge_table(update->pool, store, &update->next, NULL, err);
}

int preview_table(struct pool *pool, struct store *store, struct changes *changes,
                  struct error *err)
{
    struct update update = {.pool = pool, .store = store, .changes = changes};
    int result = preview(&update, err);
    update_release(&update);
    if (result == 0)
        message_print("%s: dry run: nothing was written%s", store->table->name,
                      store->table->validations.unique.count ? ", and check_unique was skipped"
                                                             : "");
    return result;
}
