/* Every kind of job, so that a program can run a recorded one. */
#pragma once

#include "core/schedule/pool.h"

const struct job_kind *job_kind_find(const char *name, struct error *err);
