/* What the ingest job tells the user, on stderr and as events. */
#pragma once

#include "core/ingest/changes.h"

void report_changes(struct pool *pool, const struct changes *changes);
/* The disk space that reading the inputs with these numbers is expected to need. */
void report_space(struct pool *pool, const struct store *store, struct input_list inputs,
                  const size_t *numbers, size_t count);
void report_published(struct pool *pool, const struct store *store, const struct manifest *manifest,
                      size_t files_written, double seconds);
void report_up_to_date(struct pool *pool, const struct store *store);

/* Prints the columns and their types on stdout, and marks the partition columns. */
void report_print_columns(const struct manifest *manifest);
