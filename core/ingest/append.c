#include "core/ingest/append.h"

#include "core/ingest/moves.h"
#include "core/ingest/store/fingerprint.h"

static int take_fingerprints(struct changes *changes, struct pool *pool, struct error *err)
{
    const struct store *store = changes->store;
    struct fingerprint_batch batch = {0};
    for (size_t i = 0; i < changes->held_count; i++) {
        struct tracked_input *input = &changes->inputs[i];
        const struct manifest_input *was = input->forerunner ? input->forerunner->was : input->was;
        if (input->state != INPUT_ABSENT && !input->fingerprint)
            fingerprint_add(&batch, (struct fingerprint_request){
                                        .path = input->file.path,
                                        .stamp = {input->file.size, input->file.modified_ns},
                                        .changed_ns = input->file.changed_ns,
                                        .whole = &input->fingerprint,
                                        .head_size = was ? was->stamp.size : 0,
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

static int review_changed_input(const struct changes *changes, struct tracked_input *input,
                                struct error *err)
{
    const struct store *store = changes->store;
    if (input->fingerprint == input->was->fingerprint)
        input->state = INPUT_UNCHANGED;
    if (input->head_fingerprint == input->was->fingerprint || changes->flags.prune)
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
    bool has_absent = changes_count(changes, INPUT_ABSENT) > 0;
    if (has_absent)
        TRY(moves_find_forerunners(changes, err));
    TRY(take_fingerprints(changes, pool, err));
    for (size_t i = 0; i < manifest->output_count; i++)
        if (changes->outputs[i].state == OUTPUT_TOUCHED &&
            changes->outputs[i].fingerprint == manifest->outputs[i].fingerprint)
            changes->outputs[i].state = OUTPUT_INTACT;
    for (size_t i = 0; i < changes->held_count; i++)
        if (changes->inputs[i].state == INPUT_CHANGED)
            TRY(review_changed_input(changes, &changes->inputs[i], err));
    return has_absent ? moves_follow(changes, err) : 0;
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
