/* Finds where fields and records end, 64 bytes at a time. Vector and portable code differ only in
 * how they classify bytes and list bits, so they find the same.
 *
 * A quote opens a field only at the field's start; elsewhere in an unquoted field it is text. */
#pragma once

#include "core/read/window.h"
#include "core/table/texts.h"

struct syntax {
    char delimiter; /* '\n' where a record is one field */
    char quote;     /* 0: quoting is off */
    bool trim;
};

struct positions {
    uint32_t *items;
    size_t count, capacity;
};

/* Totals up to and including one record. */
struct record_mark {
    uint32_t fields, lines;
};

/* For each byte, the places of its set bits. */
struct bit_lists {
    uint8_t places[256][8];
};

/* What one text holds. A scan keeps its memory between texts. */
struct scan {
    bool use_avx2;
    struct syntax syntax;
    char *text;
    size_t size;
    struct positions ends;     /* by field: where its delimiter or line end is */
    struct positions untidy;   /* the fields that need more than their outer quotes taken off */
    struct positions strays;   /* where text follows a closing quote */
    struct record_mark *marks; /* a zero mark, then one for each whole record */
    size_t record_count, mark_capacity;
    size_t bare_quotes;
    bool has_quotes, ascii;
    bool dense; /* fields have been short of late */
    struct bit_lists bit_lists;
};

void scan_init(struct scan *scan, bool use_avx2);

/* `quoted` says that the view starts inside a quoted field, and not at the start of a record. */
void scan_view(struct scan *scan, struct syntax syntax, struct view view, bool quoted);
void scan_release(struct scan *scan);

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}
