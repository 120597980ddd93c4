/* Writes Parquet in two steps, so that any worker can encode a row group, and another can later
 * copy it into a file as plain bytes. A file is PARQUET_MAGIC, its groups' data, and a footer. */
#pragma once

#include "core/config/table_config.h"
#include "core/table/batch.h"

#define PARQUET_MAGIC "PAR1"

struct parquet_encoder;

/* Borrows the schema. Batches may have more columns than it: those at the end are left out. */
struct parquet_encoder *parquet_encoder_create(struct schema schema, enum codec codec);
void parquet_encoder_destroy(struct parquet_encoder *encoder);

struct parquet_group {
    struct bytes data;     /* the column chunks; they hold no file offsets */
    struct bytes metadata; /* what parquet_footer_add needs */
    size_t footer_bytes;   /* what the group adds to a footer */
};

/* Encodes at least one row. The group is valid until the next call, and depends on the arguments
 * alone, never on what the encoder did before. */
int parquet_encode(struct parquet_encoder *encoder, const struct batch *batch,
                   struct selection rows, struct parquet_group *group,
                   struct error *err) MUST_CHECK;

/* What a file holds besides its groups' data and footer_bytes, at most a few bytes over. */
size_t parquet_file_overhead(struct schema schema);

struct parquet_footer;

/* Borrows the schema. */
struct parquet_footer *parquet_footer_create(struct schema schema);
void parquet_footer_destroy(struct parquet_footer *footer);
/* Records that the group's data comes next in the file. */
int parquet_footer_add(struct parquet_footer *footer, struct bytes metadata,
                       struct error *err) MUST_CHECK;
/* Appends all that follows the last group's data. */
void parquet_footer_finish(struct parquet_footer *footer, struct buffer *out);
