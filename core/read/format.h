/* What the reader shares with its two formats, delimited and fixed-width text. */
#pragma once

#include "core/base/utf8.h"
#include "core/read/dialect.h"
#include "core/read/names.h"
#include "core/read/reader.h"

/* What a record is: one of these, or a skip_reason. */
enum { VERDICT_ROW = SKIP_REASON_COUNT, VERDICT_BAD, VERDICT_BAD_QUOTES };

/* A cell that needs trimming or unescaping, in a list of its column's. */
struct chore {
    uint32_t row, next; /* `next` counts from 1, and 0 ends the list */
};

struct reader {
    const struct table_config *table;
    const struct text_format *format;
    bad_row_fn on_bad_row;
    void *arg;
    bool has_charset;
    struct charset table_charset;
    struct transcoder *transcoder; /* for an encoding that is no charset */

    /* The member. */
    struct window window;
    const struct charset *charset; /* NULL where the window holds UTF-8 */
    struct dialect dialect;
    struct names names;
    bool is_empty;           /* then it has no names, even where the config gives them */
    struct buffer names_key; /* what the names were made from, as the next member often has too */
    struct buffer header;    /* its text, if a later copy of it could not be a row */
    uint64_t line_bytes;     /* that a fixed-width line needs */
    uint64_t span_end;
    struct reader_progress progress;

    /* The block. */
    struct scan scan;
    bool has_spaces; /* fixed-width text only */
    char *spare;     /* where the next cell that is unescaped or converted goes */
    size_t rows, row_capacity;
    uint32_t *starts; /* by row: where it starts in the text */
    uint32_t *firsts; /* by row: its first field in the scan */
    uint64_t *lines;
    struct chore *chores;
    size_t chore_capacity;
    struct positions chore_lists; /* by column: its latest chore, counting from 1 */
};

struct text_format {
    /* With the window past `skip`, sets the dialect and the names, and passes the header.
     * `delimiter` is that of a sep= line, or 0. */
    int (*start)(struct reader *reader, char delimiter, struct error *err);
    /* Returns a verdict. For a bad one, it also fills `err`. */
    int (*judge)(const struct reader *reader, const struct record *record, struct error *err);
    /* Called once the block's rows are known. Returns the most bytes of cells to be copied. */
    size_t (*finish_block)(struct reader *reader);
    void (*column)(struct reader *reader, size_t column, struct cell *cells, uint8_t *present);
};

extern const struct text_format delimited_format, fixed_width_format;

/* The number of leading bytes that are valid in the member's encoding. */
size_t reader_valid_size(const struct reader *reader, struct bytes text);
/* Fails on a byte that reader_valid_size stopped at. */
int reader_invalid_byte(const struct reader *reader, char byte, struct error *err);
/* The text in UTF-8: as it is, or converted into `room`. */
struct bytes reader_decode(const struct reader *reader, struct bytes text, struct buffer *room);
/* Gives its line to a failure to read, if the encoding was at fault. Returns -1. */
int reader_place_failure(struct reader *reader);
