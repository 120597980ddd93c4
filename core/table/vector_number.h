/* Plain numbers, ISO dates and times, four at a time with AVX2. It gives the values that
 * quick_value.h would. */
#pragma once

#include "core/table/column_parse.h"

struct vector_parse {
    struct column_cells in;
    const struct reading *reading;
    void *values;   /* every row before `done` is written; one that is not read gets 0 */
    uint8_t *valid; /* cleared for empty cells before `done` */
    uint32_t *left; /* receives the valid rows that were not read */
    size_t left_count;
    size_t done;    /* rows from here on were not looked at */
    unsigned forms; /* of the values read: enum value_form */
};

/* For a reading that has quick forms. Does nothing where the CPU or the reading does not allow it.
 */
void vector_parse_numbers(struct vector_parse *parse);
