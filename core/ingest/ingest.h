/* The ingest job: brings each table up to date with its inputs, one table after another. */
#pragma once

#include "core/config/table_config.h"
#include "core/read/listing.h"
#include "core/schedule/pool.h"

struct ingest_flags {
    bool force;   /* rebuild even where nothing has changed */
    bool prune;   /* drop the rows of inputs that have vanished */
    bool dry_run; /* describe the result on stdout, and write no table */
};

/* Appends the spec that ingest_job_kind drives. It holds the tables' whole config. */
void ingest_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count,
                     struct ingest_flags flags);

/* One table's share of the job. `is_last`: no later phase has work for many workers. */
int ingest_table(struct pool *pool, const struct table_config *table, struct ingest_flags flags,
                 bool is_last, struct error *err) MUST_CHECK;
/* Makes a transformation's result from the files that its script wrote. */
int ingest_result(struct pool *pool, const struct table_config *table, struct input_list inputs,
                  bool is_last, struct error *err) MUST_CHECK;

extern const struct job_kind ingest_job_kind;
