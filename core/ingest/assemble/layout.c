#include "core/ingest/assemble/layout.h"

enum {
    LEAST_BATCH_BYTES = 24 << 20, /* holds a usual split whole, leaving no runt row group */
    MOST_BATCH_BYTES = 128 << 20,
    BATCH_BYTES_PER_COLUMN = 256 << 10, /* a column chunk much smaller is mostly overhead */
};

void table_layout_put(struct buffer *out, const struct table_layout *layout)
{
    schema_put(out, layout->stored);
    wire_put(out, layout->output.format);
    wire_put(out, layout->output.codec);
    wire_put(out, layout->output.target_bytes);
    wire_put(out, layout->output.max_records_per_file);
    wire_put(out, layout->output.salt_rows);
    wire_put_string(out, layout->staging_dir);
    wire_put(out, layout->sync_staging);
}

struct table_layout table_layout_get(struct wire *in, struct arena *arena)
{
    struct table_layout layout = {.stored = schema_get(in, arena)};
    layout.output.format = (enum output_format)wire_get(in);
    layout.output.codec = (enum codec)wire_get(in);
    layout.output.target_bytes = wire_get(in);
    layout.output.max_records_per_file = wire_get(in);
    layout.output.salt_rows = wire_get(in);
    const char *staging_dir = wire_get_string(in);
    if (staging_dir)
        layout.staging_dir = arena_copy(arena, staging_dir, strlen(staging_dir));
    layout.sync_staging = wire_get(in);
    return layout;
}

size_t table_layout_batch_bytes(const struct table_layout *layout)
{
    size_t bytes = layout->stored.count * BATCH_BYTES_PER_COLUMN;
    return MIN(MAX(bytes, LEAST_BATCH_BYTES), MOST_BATCH_BYTES);
}

bool table_layout_encodes_early(const struct table_layout *layout)
{
    const struct output_options *output = &layout->output;
    return output->format == OUTPUT_PARQUET && !output->max_records_per_file && !output->salt_rows;
}

uint64_t table_layout_rows_to_cut(const struct table_layout *layout, uint64_t kept_rows,
                                  uint64_t row)
{
    uint64_t salt_rows = layout->output.salt_rows;
    uint64_t max_records = layout->output.max_records_per_file;
    uint64_t salt_start = salt_rows ? row - row % salt_rows : 0;
    uint64_t rows = salt_rows ? salt_rows - (row - salt_start) : UINT64_MAX;
    if (max_records)
        rows = MIN(rows, max_records - (row - MAX(salt_start, kept_rows)) % max_records);
    return rows;
}
