/* Everything that decides one table, with defaults, inherited keys and referenced files resolved.
 * Paths are absolute. A string that was not given is NULL. */
#pragma once

#include "core/base/hash.h"
#include "core/table/schema.h"

struct string_list {
    const char **items;
    size_t count;
};

void string_list_put(struct buffer *out, struct string_list list);
/* The result lives in `arena`. Check `in` afterwards. */
struct string_list string_list_get(struct wire *in, struct arena *arena);

struct string_pair {
    const char *key, *value;
};

struct string_map {
    const struct string_pair *items;
    size_t count;
};

enum input_format {
    INPUT_BY_EXTENSION,
    INPUT_CSV,
    INPUT_TSV,
    INPUT_FIXED_WIDTH,
    INPUT_JSON,
    INPUT_PARQUET
};
enum output_format { OUTPUT_PARQUET, OUTPUT_HDF5 };
enum codec { CODEC_NONE, CODEC_SNAPPY, CODEC_GZIP, CODEC_ZSTD, CODEC_LZ4 };

struct read_options {
    char delimiter; /* 0: find it in the file */
    char quote;     /* 0: quoting is off */
    bool header, trim;
    int64_t skip;         /* lines before the header; -1: find the header */
    const char *encoding; /* an iconv name; NULL for UTF-8 */
    struct string_list null_values;
    const char *date_format;
    char decimal, thousands; /* 0: not given */
    bool quarantine;
    uint64_t max_bad_rows;
};

struct fixed_column {
    const char *name;
    uint32_t start, length;
    bool typed; /* else the type is inferred */
    struct type type;
    bool trim;
    uint8_t implied_decimals;
};

struct fixed_spec {
    const struct fixed_column *columns;
    size_t column_count;
    uint32_t filter_position, filter_length;
    const char *filter_value; /* NULL: every record */
    uint32_t min_line_length;
};

struct range_check {
    const char *column, *min, *max; /* as written; read in the column's type */
};

struct values_check {
    const char *column;
    struct string_list values;
};

struct validations {
    int64_t min_rows, max_rows; /* -1: not given */
    struct string_list not_null, unique, expected_columns;
    bool only_expected_columns;
    const struct range_check *ranges;
    size_t range_count;
    const struct values_check *values;
    size_t values_count;
    struct string_map patterns;
};

/* What the files look like. */
struct output_options {
    enum output_format format;
    enum codec codec;
    uint64_t target_bytes;
    uint64_t max_records_per_file; /* 0: cut by size */
    uint64_t salt_rows;            /* target_rows when salting; else 0 */
};

/* How much of a table its transformation sees at once. */
enum transformation_scope { PER_TABLE, PER_PARTITION, PER_BATCH };

struct transformation {
    const char *script; /* NULL: there is none */
    bool is_python;     /* else SQL */
    enum transformation_scope per;
};

struct table_config {
    const char *name;
    const char *project_dir;
    const char *processed_dir, *curated_dir, *temp_dir; /* each holds a folder per table */
    bool curated_only;                                  /* output_layer: curated */

    const char *root;           /* the project folder when not given */
    const char *path;           /* as written, expanded: relative to root, or absolute */
    struct string_list members; /* globs that pick an archive's members; none: all */
    enum input_format format;
    struct read_options read;
    struct fixed_spec fixed;

    const char *naming_pattern;
    bool hive_partitioning;
    struct string_map metadata, rename;
    struct schema declared; /* no fields: infer */
    bool null_on_fail;

    struct string_list partition_by;
    struct output_options output;
    uint64_t split_bytes; /* 0: from the input's total size */
    bool append;
    struct validations validations;

    const char *preprocess; /* a program that each input goes through first */
    struct transformation transformation;
    /* A digest of the user's code behind the inputs' rows: the program, or in a transformation's
     * result the script and the table that it read. */
    uint64_t origin;
    bool is_result; /* of a transformation; see table_config_curated */
};

/* What a table has where its config is silent. */
extern const struct table_config table_config_defaults;

/* For sending to workers, and for keeping a submitted job's config as it was. */
void table_config_put(struct buffer *out, const struct table_config *table);
/* The result lives in `arena`. Check `in` afterwards. */
struct table_config *table_config_get(struct wire *in, struct arena *arena);

/* The table that the curated layer holds: the transformation's result, or else the table itself.
 * Borrows from `table`. */
struct table_config table_config_curated(const struct table_config *table);

enum config_aspect {
    ASPECT_ROWS,   /* what decides the rows and types that a given input yields */
    ASPECT_LAYOUT, /* partitions, format, codec and file sizes */
    ASPECT_CHECKS, /* the validations that look at values */
};

/* Changes only when that aspect does: not when the project moves, nor when a later release adds
 * a key that this table leaves at its default. */
struct digest table_config_digest(const struct table_config *table, enum config_aspect aspect);
