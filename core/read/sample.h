/* The first records of delimited text, and what their shapes say. */
#pragma once

#include "core/read/record.h"

enum { SAMPLE_RECORDS = 100 };

struct sample {
    const struct scan *scan;
    struct record records[SAMPLE_RECORDS]; /* blank ones are left out */
    size_t count;
    size_t width;    /* the commonest number of fields above 1, or 1 if there is none */
    size_t agreeing; /* records that have that many */
    size_t first;    /* the first of them */
};

void sample_take(struct sample *sample, const struct scan *scan);
/* How many records at the top are clearly titles or notes above the header. */
size_t sample_count_titles(const struct sample *sample);
/* Whether the record has commas, each with a space after it, as a sentence does. */
bool sample_is_prose(const struct sample *sample, size_t record);
/* A later record that looks like the real names, where `header` may be a title, a note or labels
 * for groups of columns; else 0. */
size_t sample_find_other_header(const struct sample *sample, size_t header);
