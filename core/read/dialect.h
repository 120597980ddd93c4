/* Works out how delimited text is laid out, from its first records. What is not clear is an
 * error that names the option that settles it. */
#pragma once

#include "core/read/record.h"

struct dialect {
    struct syntax syntax;
    size_t columns;       /* 0: there is no text */
    size_t fields;        /* in each row: more than `columns` where rows end in a delimiter */
    struct record header; /* in the scan; with no header, an empty record where the rows start */
    uint64_t lines_above; /* the header */
};

struct dialect_request {
    const struct read_options *options;
    char delimiter;       /* 0: find it */
    char usual_delimiter; /* the format's own */
    size_t columns;       /* with no header, how many the schema names; else 0 */
};

/* Passes no text. Leaves in `scan` the text from the window's position through the header. */
int dialect_find(struct dialect *dialect, struct dialect_request request, struct window *window,
                 struct scan *scan, struct error *err) MUST_CHECK;

/* With the window at the start of a line, passes the rest of a record if that line seems to lie
 * inside a quoted field. */
int dialect_align(const struct dialect *dialect, struct window *window, struct scan *scan,
                  struct error *err) MUST_CHECK;
