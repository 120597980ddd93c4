/* The jobs that run users' code. Their spec is a map_spec. They fail with ERROR_FAILED, after
 * every task has run, if any task has failed. */
#pragma once

#include "core/schedule/pool.h"

extern const struct job_kind map_job_kind, apply_job_kind;
