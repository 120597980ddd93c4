/* Cuts delimited or fixed-width text into cells, a cache-sized block of rows at a time. Cells are
 * valid UTF-8, unquoted and trimmed; their types are the caller's business. */
#pragma once

#include "core/read/source.h"
#include "core/table/texts.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

struct reader;

/* The records of a member that start in [begin, end). A whole member is {0, UINT64_MAX}, the only
 * span of one that is not splittable. */
struct span {
    uint64_t begin, end;
    bool exact; /* a record is known to start at `begin`; else the reader finds or guesses one */
};

/* Lines that hold no row, by cause. */
enum skip_reason {
    SKIP_PREAMBLE,     /* above the header: `skip`, titles, sep= */
    SKIP_BLANK,        /* empty, or bare separators */
    SKIP_SHORT,        /* under min_line_length */
    SKIP_OTHER_TYPE,   /* fails record_type_filter */
    SKIP_HEADER_AGAIN, /* as where files were joined end to end */
    SKIP_QUARANTINED,  /* rows, not lines */
    SKIP_REASON_COUNT
};

/* To follow "lines", for a reason before SKIP_QUARANTINED. */
const char *skip_reason_text(enum skip_reason reason);

/* Lines count from 1 at the first line of the span, which for begin == 0 is the member's first. */
struct reader_progress {
    uint64_t start; /* where the first record was taken to start; 0 when begin is 0 */
    uint64_t stop;  /* at the end: the `start` that the following span must report */
    uint64_t lines; /* passed so far; at the end, all in [start, stop) */
    uint64_t skipped[SKIP_REASON_COUNT];
    uint64_t error_line; /* after ERROR_DATA: the line at fault, or 0 for the member as a whole */
    bool has_int96;      /* some of its times were read only to the microsecond */
};

/* Valid until the next call of reader_next. */
struct row_block {
    const char *text; /* TEXT_PADDING bytes are readable before and after every cell */
    size_t rows;
    const uint64_t *lines; /* the line where each row starts */
};

/* Receives each row that on_bad_row: quarantine sets aside. A failure stops the reader, which
 * is how the caller enforces max_bad_rows. The row need not be valid UTF-8. */
typedef int (*bad_row_fn)(void *arg, uint64_t line, const char *cause, struct bytes row,
                          struct error *err);

/* Borrows `table`. One reader serves many members in turn, and keeps its buffers. */
struct reader *reader_create(const struct table_config *table, bad_row_fn on_bad_row, void *arg);
void reader_destroy(struct reader *reader);

/* Starts on the source's current member: finds its dialect and header, then the span's start.
 * Here and in reader_next, malformed text is ERROR_DATA with no place in the message, since only
 * the caller knows how many lines lie before the span: see error_line. */
int reader_start(struct reader *reader, struct source *source, struct span span,
                 struct error *err) MUST_CHECK;

/* The member's column names, trimmed, none empty and no two matching; before `rename`. A member
 * with no text has none. Valid until the next reader_start. */
const char *const *reader_names(const struct reader *reader, size_t *count);

/* Returns 1 with at least one row, or 0 at the span's end. Rows before a malformed one are given
 * before the error is. Where blocks end depends on the member's bytes and the span alone. */
int reader_next(struct reader *reader, struct row_block *block, struct error *err) MUST_CHECK;

/* Fills cells[i] and present[i] for each row of the block; at most once per column and block.
 * present[i] is 0 for an empty cell, and 1 otherwise: "" is present, with size 0. */
void reader_column(struct reader *reader, size_t column, struct cell *cells, uint8_t *present);

const struct reader_progress *reader_progress(const struct reader *reader);
