/* The job of `fairway doctor --launch`: it succeeds if its ranks span several hosts, and all of
 * them see the folders that the submitter sees. */
#pragma once

#include "core/config/table_config.h"
#include "core/schedule/pool.h"

extern const struct job_kind probe_job_kind;

/* `markers` are files that the submitter has just made, one in each folder. */
void probe_spec_put(struct buffer *out, struct string_list markers);
