/* Finds the distinct values of a column chunk, in order of first use, in time that depends on the
 * chunk alone. A zeroed dictionary is ready for use; each call replaces what the last one found. */
#pragma once

#include "core/write/parquet/bounds.h"

struct dictionary {
    size_t size;
    uint32_t *codes;  /* for each value, its entry's position */
    int64_t *numbers; /* the entries, after dictionary_of_numbers */
    uint32_t *used;   /* the entries, after dictionary_of_codes; otherwise the slots in use */

    uint32_t *slots; /* an entry's position plus one; all zeros between calls */
    size_t slot_count, capacity;
};

/* For codes below `bound`, which may stand for far more entries than are used here. */
void dictionary_of_codes(struct dictionary *dictionary, const uint32_t *codes, size_t count,
                         size_t bound);
/* Gives up, and returns false, once there seem to be more than `limit` distinct values. */
bool dictionary_of_numbers(struct dictionary *dictionary, const int64_t *values, size_t count,
                           struct number_range range, size_t limit);
void dictionary_release(struct dictionary *dictionary);
