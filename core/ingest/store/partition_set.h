/* A set of partition numbers, stored as runs: an input that feeds all partitions takes a few bytes.
 */
#pragma once

#include "core/base/wire.h"

/* Sorts `numbers`, which are distinct. */
void partition_set_put(struct buffer *out, uint32_t *numbers, size_t count);

struct partition_cursor {
    struct wire in;
    uint64_t next, left; /* in the current run */
};

static inline struct partition_cursor partition_set_open(struct bytes set)
{
    return (struct partition_cursor){.in = wire_open(set)};
}

/* Gives the numbers in ascending order, and false after the last. */
bool partition_set_next(struct partition_cursor *cursor, uint32_t *number);
/* Sets marks[number] for each number. */
void partition_set_mark(struct bytes set, bool *marks);
/* Whether the bytes are a set of numbers below `limit`. */
bool partition_set_is_valid(struct bytes set, uint32_t limit);
