/* The file of rejects has a line for each bad row and bad value, in the order of the manifest's
 * inputs, and so can be spliced without parsing it. */
#include "core/ingest/update.h"

#include <fcntl.h>
#include <stdio.h>

#include "core/base/file.h"

enum { FLUSH_BYTES = 1 << 20 };

struct splice {
    FILE *fresh, *saved; /* the lines of the inputs read in this run, and the published ones */
    struct file out;
    struct buffer pending;
    char *line;
    size_t line_capacity;
};

static int flush(struct splice *splice, struct error *err)
{
    TRY(file_write(&splice->out, buffer_bytes(&splice->pending), err));
    splice->pending.size = 0;
    return 0;
}

static int copy_lines(struct splice *splice, FILE *from, struct manifest_input *input,
                      struct error *err)
{
    for (uint64_t left = input->bad_rows + input->bad_values; left; left--) {
        ssize_t size = getline(&splice->line, &splice->line_capacity, from);
        if (size < 0)
            return error_set(err, ERROR_DAMAGED, "the saved rejects of %s are cut short",
                             input->path);
        buffer_append(&splice->pending, splice->line, (size_t)size);
        input->reject_bytes += (uint64_t)size;
        if (splice->pending.size >= FLUSH_BYTES)
            TRY(flush(splice, err));
    }
    return 0;
}

static int splice_inputs(struct splice *splice, struct update *update, struct error *err)
{
    const struct manifest *manifest = &update->store->manifest;
    uint64_t *offsets = arena_new(&update->arena, manifest->input_count + 1, sizeof *offsets);
    for (size_t i = 0; i < manifest->input_count; i++)
        offsets[i + 1] = offsets[i] + manifest->inputs[i].reject_bytes;

    for (size_t i = 0; i < update->next.input_count; i++) {
        const struct tracked_input *tracked = &update->changes->inputs[i];
        struct manifest_input *input = &update->next.inputs[i];
        input->reject_bytes = 0;
        if (tracked->is_read) {
            TRY(copy_lines(splice, splice->fresh, input, err));
        } else if (tracked->was->reject_bytes && splice->saved) {
            if (fseeko(splice->saved, (off_t)offsets[tracked->was - manifest->inputs], SEEK_SET) <
                0)
                return error_system(err, "cannot read %s", update->store->rejects_path);
            TRY(copy_lines(splice, splice->saved, input, err));
        }
    }
    return flush(splice, err);
}

static int open_stream(FILE **stream, const char *path, struct error *err)
{
    *stream = fopen(path, "re");
    return *stream ? 0 : error_system(err, "cannot open %s", path);
}

static int splice_run(struct splice *splice, struct update *update, struct error *err)
{
    const struct store *store = update->store;
    const char *fresh = arena_format(&update->arena, "%s/rejects.jsonl", update->staging_dir);
    TRY(file_open(&splice->out, fresh, O_WRONLY | O_CREAT | O_TRUNC, err));
    TRY(conversion_write_rejects(update->conversion, &splice->out, err));
    TRY(file_finish(&splice->out, err));
    TRY(open_stream(&splice->fresh, fresh, err));
    if (!update->changes->rejects_are_lost && manifest_add_up(&store->manifest).reject_bytes)
        TRY(open_stream(&splice->saved, store->rejects_path, err));

    TRY(file_open(&splice->out, store->next_rejects_path, O_WRONLY | O_CREAT | O_TRUNC, err));
    TRY(splice_inputs(splice, update, err));
    TRY(file_sync(&splice->out, err));
    return file_finish(&splice->out, err);
}

int update_save_rejects(struct update *update, struct error *err)
{
    struct manifest_totals totals = manifest_add_up(&update->next);
    if (!totals.bad_rows && !totals.bad_values)
        return 0;
    struct splice splice = {0};
    int result = splice_run(&splice, update, err);
    if (splice.fresh)
        fclose(splice.fresh);
    if (splice.saved)
        fclose(splice.saved);
    file_close(&splice.out);
    buffer_release(&splice.pending);
    free(splice.line);
    return result;
}
