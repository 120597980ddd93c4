/* What convert_task_kind is given. Its result is an outcome. */
#pragma once

#include "core/ingest/convert/portion.h"

struct convert_context {
    const struct table_config *table;
    const char *staging_dir;
    bool sync_staging;
    bool shape_is_final;
    const struct interner *filters; /* sets of partitions to keep */
    size_t filter_count;
    bool has_spare_slots; /* as many as there are tasks; it must not change what they write */
};

void convert_context_put(struct buffer *out, const struct convert_context *context);

/* Starts a task; its portions follow. `filter` counts from 1, and 0 keeps every row. */
void convert_task_put(struct buffer *out, struct bytes census, size_t filter);
