/* The records and fields that a scan found. */
#pragma once

#include "core/read/scan.h"

struct record {
    uint32_t start, end, next; /* in the text; `end` is at the line end and `next` after it */
    uint32_t first, fields;    /* in `ends` */
    uint32_t lines;
};

/* The record after `previous`, which is zeroed for number 0. */
static inline struct record scan_record(const struct scan *scan, size_t number,
                                        struct record previous)
{
    struct record_mark before = scan->marks[number], mark = scan->marks[number + 1];
    uint32_t end = scan->ends.items[mark.fields - 1];
    return (struct record){previous.next,
                           end,
                           end + (uint32_t)line_end_size(scan->text + end),
                           before.fields,
                           mark.fields - before.fields,
                           mark.lines - before.lines};
}

static inline struct bytes record_text(const struct scan *scan, struct record record)
{
    return (struct bytes){scan->text + record.start, record.end - record.start};
}

static inline struct bytes blanks_trim(struct bytes text)
{
    for (; text.size > 0 && is_blank(text.data[0]); text.size--)
        text.data++;
    while (text.size > 0 && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* A field as it stands, less the blanks around it if the syntax trims. */
static inline struct bytes record_field(const struct scan *scan, struct record record, size_t field)
{
    const uint32_t *end = scan->ends.items + record.first + field;
    uint32_t start = field == 0 ? record.start : end[-1] + 1;
    struct bytes text = {scan->text + start, *end - start};
    return scan->syntax.trim ? blanks_trim(text) : text;
}

/* The number of fields up to the last that is not empty. */
size_t record_used_fields(const struct scan *scan, struct record record);
/* Whether it holds nothing but delimiters and blanks. */
bool record_is_blank(const struct scan *scan, struct record record);
bool record_has_stray(const struct scan *scan, struct record record);
/* Takes the quotes off a field, and makes doubled ones single. A quoted value is copied to
 * *spare, which needs padding and is moved past it. */
struct bytes field_unquote(const struct scan *scan, struct bytes field, char **spare);

/* What to view next, when `size` bytes held too little. It ends just past MAX_RECORD_BYTES. */
size_t record_next_view_size(size_t size);
/* Whether the unfinished record at the end of the scan already has far too many fields. */
bool record_is_too_wide(const struct scan *scan);
