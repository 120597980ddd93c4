#include "core/ingest/store/partition_set.h"

static int compare_numbers(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* Each run is the gap since the one before, and its length. */
void partition_set_put(struct buffer *out, uint32_t *numbers, size_t count)
{
    if (count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && numbers[end] == numbers[end - 1] + 1;)
            end++;
        wire_put(out, numbers[start] - (start ? numbers[start - 1] + 1 : 0));
        wire_put(out, end - start);
    }
}

bool partition_set_next(struct partition_cursor *cursor, uint32_t *number)
{
    while (!cursor->left) {
        if (!cursor->in.rest.size)
            return false;
        cursor->next += wire_get(&cursor->in);
        cursor->left = wire_get(&cursor->in);
    }
    cursor->left--;
    *number = (uint32_t)cursor->next++;
    return true;
}

void partition_set_mark(struct bytes set, bool *marks)
{
    struct partition_cursor cursor = partition_set_open(set);
    for (uint32_t number; partition_set_next(&cursor, &number);)
        marks[number] = true;
}

bool partition_set_is_valid(struct bytes set, uint32_t limit)
{
    struct wire in = wire_open(set);
    for (uint64_t room = limit; in.rest.size;) {
        uint64_t step = wire_get(&in);
        if (step > room)
            return false;
        room -= step;
    }
    return !in.broken;
}
