#include "core/ingest/judge.h"

#include <inttypes.h>

#include "core/ingest/check/verdict.h"

static struct verdict_request request_for(const struct store *store,
                                          const struct manifest *manifest, const char *staging_dir,
                                          struct arena *arena)
{
    struct checked_input *inputs = arena_new(arena, manifest->input_count, sizeof *inputs);
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *input = &manifest->inputs[i];
        inputs[i] = (struct checked_input){input->path, input->rows, input->findings};
    }
    return (struct verdict_request){.table = store->table,
                                    .schema = manifest->schema,
                                    .inputs = inputs,
                                    .input_count = manifest->input_count,
                                    .staging_dir = staging_dir,
                                    .keep_dir = store->keys_dir};
}

int judge_table(struct pool *pool, const struct store *store, const struct manifest *manifest,
                const char *staging_dir, struct error *err)
{
    const struct table_config *table = store->table;
    uint64_t bad_rows = manifest_add_up(manifest).bad_rows;
    if (bad_rows > table->read.max_bad_rows) {
        error_set(err, ERROR_DATA,
                  "table %s has %" PRIu64 " bad row%s, counting those of earlier runs, but "
                  "max_bad_rows is %" PRIu64,
                  table->name, bad_rows, plural(bad_rows), table->read.max_bad_rows);
        return error_hint(err, "mend the inputs, or raise read_options.max_bad_rows");
    }
    struct arena arena = {0};
    struct verdict_request request = request_for(store, manifest, staging_dir, &arena);
    int result = verdict_reach(pool, &request, err);
    arena_release(&arena);
    return result;
}

int judge_tidy(const struct store *store, const struct manifest *manifest, struct error *err)
{
    struct arena arena = {0};
    struct verdict_request request = request_for(store, manifest, NULL, &arena);
    int result = verdict_tidy(&request, err);
    arena_release(&arena);
    return result;
}
