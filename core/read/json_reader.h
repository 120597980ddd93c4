/* Gives JSON objects as rows of cells, as reader.h does for delimited text. Each key is a column,
 * so the names grow from block to block. Nested values stay JSON text. */
#pragma once

#include "core/base/interner.h"
#include "core/read/json_records.h"
#include "core/read/names.h"

struct json_column {
    struct cell *cells;
    uint8_t *present;
    uint64_t last_record; /* the serial number of the last one that had the key */
    bool has_strings;
};

/* Zero it, and set the first group and records.session. */
struct json_reader {
    const struct table_config *table;
    bad_row_fn on_bad_row;
    void *arg;

    struct names names;
    struct reader_progress progress;
    struct json_column *columns; /* of the block in hand */

    struct json_records records;
    struct transcoder *transcoder;
    size_t columns_made, column_capacity;
    struct interner spellings, folded; /* keys as written; and as they match, numbered as columns */
    uint32_t *column_of_spelling;
    size_t spelling_capacity;
    uint64_t serial;
    uint64_t lines[JSON_BLOCK_ROWS];
};

int json_reader_start(struct json_reader *reader, struct source *source, struct span span,
                      struct error *err) MUST_CHECK;
int json_reader_next(struct json_reader *reader, struct row_block *block,
                     struct error *err) MUST_CHECK;
bool json_reader_can_split(const struct json_reader *reader);
void json_reader_release(struct json_reader *reader);
