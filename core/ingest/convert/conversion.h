/* Converts a table's inputs into staged rows, on the pool, and settles the columns' types. */
#pragma once

#include "core/base/interner.h"
#include "core/ingest/assemble/layout.h"
#include "core/read/listing.h"
#include "core/schedule/pool.h"

struct conversion;

struct conversion_request {
    const struct table_config *table;
    struct input_list inputs; /* all that the table will hold, in order, read in this run or not */
    struct schema known;      /* columns that keep their order and spelling; may be empty */
    const char *staging_dir;  /* NULL: read and check everything, and stage nothing */
    bool types_only;          /* with no staging_dir: settle the types, and leave the rest unsure */
};

/* Borrows the pool and all that the request points to. */
struct conversion *conversion_create(struct pool *pool, const struct conversion_request *request);
void conversion_destroy(struct conversion *conversion);

/* Counts an input's columns and types, from an earlier run's evidence, without reading it. */
int conversion_remember(struct conversion *conversion, size_t input, struct bytes encoded,
                        struct error *err) MUST_CHECK;

/* Reads the inputs with these ascending numbers. With `only`, keeps just the rows of those
 * partitions. It may be called again for other inputs; the receipts stay in input order. On return
 * all that was staged has the types that all evidence so far calls for. */
int conversion_read(struct conversion *conversion, const size_t *inputs, size_t count,
                    const struct interner *only, struct error *err) MUST_CHECK;

/* The rest is valid after conversion_read (a count of 0 will do), until the next one. */

/* Every column: the stored ones, then the partition columns in the order of partition_by. */
struct schema conversion_schema(const struct conversion *conversion);
const struct table_layout *conversion_layout(const struct conversion *conversion);
/* The columns that the inputs' text has, as a schema file. */
void conversion_put_schema_file(const struct conversion *conversion, struct buffer *out);
/* Whether the inputs of an earlier run, with this evidence, would still give the values that they
 * gave then: not after a widening, or when days are now read first. Returns 1 or 0. */
int conversion_keeps_values(struct conversion *conversion, const struct bytes *earlier,
                            size_t count, struct error *err) MUST_CHECK;
/* Every partition that an input read so far feeds. */
const struct interner *conversion_partitions(const struct conversion *conversion);
const struct bytes *conversion_receipts(struct conversion *conversion, size_t *count);

/* What was learned of an input, whatever `only` left out. */
struct input_facts {
    uint64_t rows;
    uint64_t bad_rows, bad_values; /* quarantined; made null */
    struct bytes evidence;         /* to be stored; often the same for many inputs */
    struct bytes checks;           /* to be stored; see core/ingest/check */
    const uint32_t *partitions;    /* numbers in conversion_partitions; valid until the next call */
    size_t partition_count;
};

struct input_facts conversion_facts(struct conversion *conversion, size_t input);

/* Appends a JSON line to `out` for each bad row and bad value of the inputs read, in input order.
 * Its "file" is the input's path, relative to the project folder where it lies below it. */
struct file;
int conversion_write_rejects(struct conversion *conversion, const struct file *out,
                             struct error *err) MUST_CHECK;
/* Tells the user of skipped lines, columns that drift, and types that an option would settle. */
void conversion_report(struct conversion *conversion);

extern const struct task_kind survey_task_kind, convert_task_kind;
