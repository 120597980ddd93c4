#include "core/ingest/assemble/part_name.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/file.h"

enum { PLAIN_DIGITS = 5 };

/* `folder` is empty or ends with a slash. */
static uint64_t *next_part(struct part_namer *namer, struct bytes folder)
{
    uint32_t known = namer->folders.count;
    uint32_t number = interner_add(&namer->folders, folder);
    if (number == known) {
        namer->next_parts =
            memory_grow(namer->next_parts, &namer->capacity, known + 1, sizeof(uint64_t));
        namer->next_parts[number] = 0;
    }
    return &namer->next_parts[number];
}

void part_namer_keep(struct part_namer *namer, const char *path)
{
    const char *name = path_name(path);
    uint64_t part = strtoull(name + strcspn(name, "0123456789"), NULL, 10);
    uint64_t *next = next_part(namer, (struct bytes){path, (size_t)(name - path)});
    *next = MAX(*next, part + 1);
}

const char *part_namer_next(struct part_namer *namer, const struct output_options *output,
                            const char *partition, uint64_t first_row, struct arena *arena)
{
    struct buffer path = {0};
    buffer_format(&path, "%s%s", partition, *partition ? "/" : "");
    if (output->salt_rows)
        buffer_format(&path, "salt=%" PRIu64 "/", first_row / output->salt_rows);
    char digits[24];
    uint64_t part = (*next_part(namer, buffer_bytes(&path)))++;
    int extra = snprintf(digits, sizeof digits, "%0*" PRIu64, PLAIN_DIGITS, part) - PLAIN_DIGITS;
    buffer_format(&path, "part-");
    /* A letter for the length makes longer numbers sort later: 99999, a100000, b1000000. */
    if (extra)
        buffer_append_byte(&path, (char)('a' + extra - 1));
    buffer_format(&path, "%s.%s", digits, output->format == OUTPUT_HDF5 ? "h5" : "parquet");
    const char *result = arena_copy(arena, path.data, path.size);
    buffer_release(&path);
    return result;
}

void part_namer_release(struct part_namer *namer)
{
    interner_release(&namer->folders);
    free(namer->next_parts);
    *namer = (struct part_namer){0};
}
