#include "core/ingest/convert/number_set.h"

static int compare_numbers(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* For a dense list, which is the long kind, marking beats sorting. */
static void tidy_by_marks(struct number_list *list, uint32_t highest)
{
    bool *marks = memory_new((size_t)highest + 1, sizeof *marks);
    for (size_t i = 0; i < list->count; i++)
        marks[list->items[i]] = true;
    list->count = 0;
    for (uint32_t number = 0; number <= highest; number++) {
        if (marks[number])
            list->items[list->count++] = number;
    }
    free(marks);
}

void number_list_tidy(struct number_list *list)
{
    if (list->count < 2)
        return;
    uint32_t highest = 0;
    for (size_t i = 0; i < list->count; i++)
        highest = MAX(highest, list->items[i]);
    if (highest / 32 < list->count) {
        tidy_by_marks(list, highest);
        return;
    }
    qsort(list->items, list->count, sizeof *list->items, compare_numbers);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

void number_set_put(struct buffer *out, struct number_list *list)
{
    number_list_tidy(list);
    uint32_t next = 0;
    for (size_t i = 0, run = 0; i < list->count; i += run) {
        for (run = 1; i + run < list->count && list->items[i + run] == list->items[i] + run;)
            run++;
        wire_put(out, list->items[i] - next);
        wire_put(out, run);
        next = list->items[i] + (uint32_t)run;
    }
}

void number_set_get(struct bytes set, uint32_t limit, struct number_list *list)
{
    uint64_t next = 0;
    for (struct wire in = wire_open(set); in.rest.size;) {
        next += wire_get(&in);
        for (uint64_t run = wire_get(&in); run > 0 && next < limit; run--)
            number_list_add(list, (uint32_t)next++);
    }
}
