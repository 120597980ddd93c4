/* Prints a table for a person or another program, a batch at a time and in bounded memory.
 *
 *   table    aligned columns, as wide as the first rows need; control characters are escaped
 *   csv      null is an empty cell and empty text is ""; text that a spreadsheet would run as a
 *            formula gets a ' before it
 *   raw-csv  the same with every value as it is, for programs
 *   tsv      csv, with tabs between the cells
 *   json     an array of objects, a row a line; NaN and the infinities are strings
 *   jsonl    those objects alone
 *   xml      <rows><row><field name="NAME">VALUE</field>...; null is null="true"
 *   markdown a table, with all punctuation that could be markup escaped; null is an empty cell
 *   parquet  one file, with the columns' own types
 *
 * In all but Parquet, BINARY is hexadecimal. STRING must be UTF-8. */
#pragma once

#include "core/table/batch.h"

enum print_format {
    PRINT_TABLE,
    PRINT_CSV,
    PRINT_RAW_CSV,
    PRINT_JSON,
    PRINT_XML,
    PRINT_PARQUET,
    PRINT_MARKDOWN,
    PRINT_TSV,
    PRINT_JSONL,
    PRINT_PLAN, /* what PRINT_TABLE becomes for the result of EXPLAIN */
};

struct print_target {
    enum print_format format;
    const char *path; /* NULL for stdout. A regular file appears only once it is whole */
};

/* `format` is a name above, or NULL to go by the path's extension, which failing that is a table.
 * Fails with ERROR_USAGE, also where the extension promises a format that is not one of them. */
int print_target_choose(struct print_target *target, const char *format, const char *path,
                        struct error *err) MUST_CHECK;

struct printer;

/* `holds_json` is NULL, or says of each column whether its text is JSON, which the JSON format
 * then embeds as it is. Borrows every argument. */
struct printer *printer_create(struct print_target target, struct schema schema,
                               const bool *holds_json, struct error *err);
/* A batch is a row group in Parquet, so give many rows at once. */
int printer_add(struct printer *printer, const struct batch *batch, struct error *err) MUST_CHECK;
int printer_finish(struct printer *printer, struct error *err) MUST_CHECK;
/* Removes an unfinished file. Accepts NULL. */
void printer_destroy(struct printer *printer);
