/* The job of `fairway summarize`: a row of statistics for each column of each table. */
#pragma once

#include "core/config/table_config.h"
#include "core/schedule/pool.h"
#include "core/write/printer.h"

/* The printed summary, in the run's folder. */
#define SUMMARY_JOB_RESULT "summary"

void summary_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count,
                      enum print_format format);

extern const struct job_kind summary_job_kind;
