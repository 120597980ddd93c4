/* Submission. It goes through sbatch, since libslurm reads no #SBATCH lines and runs none of a
 * site's client-side plug-ins. */
#pragma once

#include "core/config/settings.h"

/* Submits `script` with one argument, and gives the job's id. */
int sbatch_submit(const char *script, const char *argument, const struct settings *settings,
                  uint32_t *job_id, struct error *err) MUST_CHECK;
