/* Finds the objects of a JSON member, a block at a time, and has DuckDB check them. */
#pragma once

#include "core/read/json_cut.h"
#include "core/read/reader.h"
#include "core/read/window.h"
#include "core/sql/session.h"

enum { JSON_BLOCK_ROWS = 2048 };

enum json_layout {
    JSON_LINES,  /* an object a line */
    JSON_SERIES, /* objects one after another, on any lines */
    /* One array of objects, by what must come next. */
    JSON_ARRAY_OPENING,
    JSON_ARRAY_COMMA,
    JSON_ARRAY_CLOSED,
};

/* Where reading stands in a block. */
struct json_place {
    size_t at;
    uint64_t lines, blank_lines; /* passed since the span's start */
    enum json_layout layout;
};

struct json_record {
    size_t start, end;
    size_t first_pair, pair_count;
    uint64_t line;
    const char *fault; /* or NULL */
    bool is_fatal;     /* there is no telling where the next record starts */
    struct json_place after;
};

/* Zero it, set the session and open the window. */
struct json_records {
    struct sql_session *session;
    struct window window;
    uint64_t span_end;
    struct json_place place;

    char *text; /* the block */
    struct json_record *items;
    size_t count;
    struct json_pairs pairs;
    struct buffer checked;
};

/* Finds the layout, or takes it for lines in a later span, and moves to the span's start. */
int json_records_start(struct json_records *records, struct span span,
                       struct error *err) MUST_CHECK;
/* Passes the text up to `place`, and gives the records after it. Returns 0 at the span's end. Set
 * `place` to the `after` of the last record used; until then their text may be changed. */
int json_records_next(struct json_records *records, struct error *err) MUST_CHECK;
void json_records_release(struct json_records *records);
