/* Cuts a JSON object into keys and values, so that numbers reach the value parsers as they were
 * written. It only finds where things end: whether the text is JSON is for DuckDB to say. Eight
 * bytes must be readable past the end of any text. */
#pragma once

#include "core/table/texts.h"

/* Cells of the text. A key is without its quotes, and a value with them. */
struct json_pair {
    struct cell key, value;
};

/* A zeroed one is ready for use. */
struct json_pairs {
    struct json_pair *items;
    size_t count, capacity;
};

enum json_cut { JSON_CUT_WHOLE, JSON_CUT_SHORT, JSON_CUT_BROKEN };

/* Adds the pairs of the object at text[*position], and moves that past it, or to where it broke
 * off. */
enum json_cut json_cut_object(struct bytes text, size_t *position, struct json_pairs *pairs);
/* The first position from `at` that is not white space. */
size_t json_skip_space(struct bytes text, size_t at);

/* These two work in place on text that is known to be valid, and return the new size. */

/* Undoes the escapes of a string's contents. */
size_t json_unescape(char *text, size_t size);
/* Drops the white space of a nested value, and the trailing commas that DuckDB forgives. */
size_t json_compact(char *text, size_t size);
