/* The local engine: the workers are threads of the master's process. */
#pragma once

#include "core/schedule/engine.h"

/* As engine_drive, with `count` workers of one slot each. It catches the signals itself. */
int threads_drive(struct run *run, const struct job_kind *kind, size_t count,
                  struct error *err) MUST_CHECK;
