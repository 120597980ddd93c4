/* Runs a transformation's script on shares of a table. */
#pragma once

#include "core/ingest/query/view.h"
#include "core/ingest/store/manifest.h"
#include "core/schedule/task.h"

struct script_context {
    const struct table_config *table;
    const char *source;       /* the script's text */
    const char *imports_dir;  /* see core/base/imports.h */
    struct table_files input; /* with no paths */
};

void script_context_put(struct buffer *out, const struct script_context *context);
/* A task is any number of these: the files that the script sees at once, and where its rows go.
 * That file appears only when it is whole, and has no bytes if Python gave no table. */
void script_share_put(struct buffer *task, const struct manifest_output *files, size_t count,
                      const char *output);

extern const struct task_kind script_task_kind;
