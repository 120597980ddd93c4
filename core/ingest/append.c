#include "core/ingest/append.h"

#include "core/base/file.h"
#include "core/ingest/store/fingerprint.h"

static int take_fingerprints(struct changes *changes, struct pool *pool, struct error *err)
{
    const struct store *store = changes->store;
    struct fingerprint_batch batch = {0};
    for (size_t i = 0; i < changes->held_count; i++) {
        struct tracked_input *input = &changes->inputs[i];
        if (input->state != INPUT_ABSENT && !input->fingerprint)
            fingerprint_add(&batch, (struct fingerprint_request){
                                        .path = input->file.path,
                                        .stamp = {input->file.size, input->file.modified_ns},
                                        .changed_ns = input->file.changed_ns,
                                        .whole = &input->fingerprint,
                                        .head_size = input->was ? input->was->stamp.size : 0,
                                        .head = &input->head_fingerprint,
                                    });
    }
    for (size_t i = 0; i < store->manifest.output_count && !changes->rebuild_cause; i++) {
        struct tracked_output *output = &changes->outputs[i];
        if (output->state == OUTPUT_TOUCHED ||
            (output->state == OUTPUT_INTACT && !output->fingerprint))
            fingerprint_add(&batch, (struct fingerprint_request){
                                        .folder = store->folder,
                                        .path = store->manifest.outputs[i].path,
                                        .stamp = output->stamp,
                                        .whole = &output->fingerprint,
                                    });
    }
    return fingerprint_run(&batch, pool, store->table->name, err);
}

/* Two inputs with the same key give the same rows. */
static struct bytes move_key(struct buffer *key, const struct table_config *table, const char *root,
                             const struct tracked_input *input)
{
    const char *path = input->file.path;
    bool folders_count =
        table->hive_partitioning || (table->naming_pattern && strchr(table->naming_pattern, '/'));
    key->size = 0;
    wire_put(key, input->fingerprint);
    wire_put_string(key, folders_count ? path_within(path, root) : path_name(path));
    return buffer_bytes(key);
}

static void follow_moves(struct changes *changes)
{
    const struct store *store = changes->store;
    const struct table_config *table = store->table;
    const char *old_root = store_resolve(store, store->manifest.root, &changes->arena);
    struct interner keys = {0};
    struct buffer key = {0};
    size_t *absent = memory_new(changes->held_count, sizeof *absent); /* by key */
    for (size_t i = 0; i < changes->held_count; i++)
        if (changes->inputs[i].state == INPUT_ABSENT)
            absent[interner_add(&keys, move_key(&key, table, old_root, &changes->inputs[i]))] = i;

    size_t moved = 0;
    for (size_t i = 0; i < changes->held_count; i++) {
        struct tracked_input *input = &changes->inputs[i];
        uint32_t number = input->state == INPUT_NEW
                              ? interner_find(&keys, move_key(&key, table, table->root, input))
                              : INTERNER_ABSENT;
        struct tracked_input *old =
            number == INTERNER_ABSENT ? NULL : &changes->inputs[absent[number]];
        if (!old || old->state != INPUT_ABSENT)
            continue;
        input->state = INPUT_UNCHANGED;
        input->was = old->was;
        old->state = INPUT_DROPPED;
        moved++;
    }
    /* Nothing else is dropped while absent inputs are kept, so the old names are those at the end.
     */
    changes_sort(changes);
    changes->input_count = changes->held_count;
    if (moved)
        message_print("%s: %zu input%s moved, and will not be added again", table->name, moved,
                      plural(moved));
    free(absent);
    buffer_release(&key);
    interner_release(&keys);
}

static int review_changed_input(const struct changes *changes, struct tracked_input *input,
                                struct error *err)
{
    const struct store *store = changes->store;
    if (input->fingerprint == input->was->fingerprint)
        input->state = INPUT_UNCHANGED;
    if (input->head_fingerprint == input->was->fingerprint || changes->flags.prune ||
        changes->flags.force || store->manifest.is_reset)
        return 0;
    error_set(err, ERROR_FAILED,
              "%s has changed since it was ingested, and write_mode: append keeps the rows that it "
              "had in table %s",
              input->was->path, store->table->name);
    return error_hint(err, "to add its rows, give it a new name; to replace the old ones, use "
                           "--prune, which also drops the rows of inputs that have vanished");
}

int append_review_changes(struct changes *changes, struct pool *pool, struct error *err)
{
    const struct manifest *manifest = &changes->store->manifest;
    TRY(take_fingerprints(changes, pool, err));
    for (size_t i = 0; i < manifest->output_count; i++)
        if (changes->outputs[i].state == OUTPUT_TOUCHED &&
            changes->outputs[i].fingerprint == manifest->outputs[i].fingerprint)
            changes->outputs[i].state = OUTPUT_INTACT;
    for (size_t i = 0; i < changes->held_count; i++)
        if (changes->inputs[i].state == INPUT_CHANGED)
            TRY(review_changed_input(changes, &changes->inputs[i], err));
    if (changes_count(changes, INPUT_ABSENT))
        follow_moves(changes);
    return 0;
}

int append_review_outputs(const struct store *store, struct manifest *next, struct pool *pool,
                          struct error *err)
{
    struct fingerprint_batch batch = {0};
    for (size_t i = 0; i < next->output_count; i++) {
        struct manifest_output *output = &next->outputs[i];
        if (output->generation == next->generation)
            fingerprint_add(&batch, (struct fingerprint_request){.folder = store->new_dir,
                                                                 .path = output->path,
                                                                 .stamp = output->stamp,
                                                                 .whole = &output->fingerprint});
    }
    return fingerprint_run(&batch, pool, store->table->name, err);
}
