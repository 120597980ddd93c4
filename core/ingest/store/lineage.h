/* Which inputs a table's files hold rows of. */
#pragma once

#include "core/ingest/store/manifest.h"

/* Neighbouring files of one partition that were written together, and their inputs. */
struct lineage {
    const struct manifest_output *files;
    size_t file_count;
    const struct manifest_input **inputs; /* in order; valid during the call */
    size_t input_count;
};

/* Covers every file, in order of path. */
void lineage_visit(const struct manifest *manifest,
                   void (*visit)(void *arg, const struct lineage *), void *arg);
