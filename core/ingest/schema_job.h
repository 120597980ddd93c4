/* The job behind generate-schema: reads all of each table's input, and infers its columns. */
#pragma once

#include "core/config/table_config.h"
#include "core/schedule/pool.h"

/* The file in the run's folder that receives the schemas, one YAML document each. */
#define SCHEMA_JOB_RESULT "schema.yaml"

void schema_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count);

extern const struct job_kind schema_job_kind;
