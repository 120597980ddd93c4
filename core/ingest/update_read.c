/* Decides which inputs an update reads. New and changed ones come first, since only they can tell
 * which partitions are affected and whether the types still hold. */
#include "core/ingest/update.h"

#include "core/ingest/check/verdict.h"
#include "core/ingest/report.h"
#include "core/ingest/store/partition_set.h"

struct selection {
    struct update *update;
    const char *cause; /* why an input was last wanted, to follow "since" */
    bool *is_rebuilt;  /* by the manifest's partition numbers */
};

typedef bool input_test(struct selection *selection, const struct tracked_input *input);

static int refuse_absent(const struct selection *selection, const struct tracked_input *input,
                         struct error *err)
{
    error_set(err, ERROR_FAILED,
              "table %s must read %s again, since %s, but that input has vanished or is no longer "
              "on the table's path",
              selection->update->store->table->name, input->was->path, selection->cause);
    return error_hint(err,
                      "the table may be the only copy of its rows: restore the input, undo the "
                      "change, or drop the rows of all vanished inputs with --prune");
}

static int read_selected(struct selection *selection, input_test *is_wanted,
                         const struct interner *only, struct error *err)
{
    struct update *update = selection->update;
    struct changes *changes = update->changes;
    size_t *numbers = arena_new(&update->arena, changes->held_count, sizeof *numbers);
    size_t count = 0;
    for (size_t i = 0; i < changes->held_count; i++) {
        struct tracked_input *input = &changes->inputs[i];
        if (input->is_read || !is_wanted(selection, input))
            continue;
        if (input->state == INPUT_ABSENT)
            return refuse_absent(selection, input, err);
        input->is_read = true;
        numbers[count++] = i;
    }
    if (update->staging_dir)
        report_space(update->pool, update->store, update->request.inputs, numbers, count);
    return conversion_read(update->conversion, numbers, count, only, err);
}

static bool is_any(struct selection *selection, const struct tracked_input *input)
{
    (void)selection, (void)input;
    return true;
}

static bool is_present(struct selection *selection, const struct tracked_input *input)
{
    (void)selection;
    return input->state != INPUT_ABSENT;
}

static bool is_new_or_changed(struct selection *selection, const struct tracked_input *input)
{
    (void)selection;
    return input->state == INPUT_NEW || input->state == INPUT_CHANGED;
}

static bool is_needed_again(struct selection *selection, const struct tracked_input *input)
{
    const struct update *update = selection->update;
    const struct store *store = update->store;
    selection->cause = "a partition that it feeds must be rebuilt";
    struct partition_cursor cursor = partition_set_open(input->was->partitions);
    for (uint32_t number; update->rebuilt.count && partition_set_next(&cursor, &number);)
        if (selection->is_rebuilt[number])
            return true;
    selection->cause = "the validations have changed";
    if (!findings_reusable(store->table, input->was->findings, store->keys_dir))
        return true;
    return update->changes->rejects_are_lost && input->was->reject_bytes &&
           input->state != INPUT_ABSENT;
}

static int read_everything(struct update *update, struct error *err)
{
    struct selection selection = {.update = update, .cause = update->changes->rebuild_cause};
    if (update->store->manifest.generation && update->staging_dir)
        message_print("%s: rebuilding the whole table, since %s", update->store->table->name,
                      selection.cause);
    return read_selected(&selection, is_any, NULL, err);
}

static int read_affected(struct update *update, struct error *err)
{
    const struct interner *fed = conversion_partitions(update->conversion);
    for (uint32_t i = 0; i < fed->count && !update->store->table->append; i++)
        interner_add(&update->rebuilt, fed->items[i]);
    changes_add_stale_partitions(update->changes, &update->rebuilt);

    const struct interner *known = &update->store->manifest.partitions;
    struct selection selection = {
        .update = update, .is_rebuilt = arena_new(&update->arena, known->count, sizeof(bool))};
    for (uint32_t i = 0; i < known->count; i++)
        selection.is_rebuilt[i] =
            interner_find(&update->rebuilt, known->items[i]) != INTERNER_ABSENT;
    return read_selected(&selection, is_needed_again, &update->rebuilt, err);
}

/* Reads the wanted inputs in full, and takes the types of the others from the manifest. */
static int read_and_remember(struct update *update, input_test *is_wanted, struct error *err)
{
    const struct changes *changes = update->changes;
    struct selection selection = {.update = update};
    for (size_t i = 0; i < changes->held_count; i++)
        if (!is_wanted(&selection, &changes->inputs[i]))
            TRY(conversion_remember(update->conversion, i, changes->inputs[i].was->evidence, err));
    return read_selected(&selection, is_wanted, NULL, err);
}

static int old_rows_stand(struct update *update, struct error *err)
{
    const struct manifest *manifest = &update->store->manifest;
    if (!schema_equal(conversion_schema(update->conversion), manifest->schema))
        return 0;
    struct bytes *earlier = arena_new(&update->arena, manifest->input_count, sizeof *earlier);
    for (size_t i = 0; i < manifest->input_count; i++)
        earlier[i] = manifest->inputs[i].evidence;
    return conversion_keeps_values(update->conversion, earlier, manifest->input_count, err);
}

static int read_changes(struct update *update, struct error *err)
{
    TRY(read_and_remember(update, is_new_or_changed, err));
    int stand = old_rows_stand(update, err);
    TRY(stand);
    if (stand)
        return read_affected(update, err);
    update->changes->rebuild_cause = "its columns or their types have changed";
    return read_everything(update, err);
}

int update_read(struct update *update, struct error *err)
{
    struct changes *changes = update->changes;
    update->request = (struct conversion_request){
        .table = update->store->table,
        .inputs = changes_list_held(changes, &update->arena),
        .staging_dir = update->staging_dir,
    };
    /* A table that cannot be rebuilt must not follow a new input that merely sorts first. */
    if (changes_count(changes, INPUT_ABSENT))
        update->request.known = update->store->manifest.schema;
    update->conversion = conversion_create(update->pool, &update->request);
    if (changes->rebuild_cause)
        TRY(read_everything(update, err));
    else if (update->staging_dir)
        TRY(read_changes(update, err));
    else
        TRY(read_and_remember(update, is_present, err));
    conversion_report(update->conversion);
    return 0;
}
