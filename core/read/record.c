#include "core/read/record.h"

#include "core/read/cells.h"
#include "core/read/reader.h"

enum { DOS_END_OF_FILE = 0x1a };

size_t record_used_fields(const struct scan *scan, struct record record)
{
    size_t used = record.fields;
    while (used > 0 && record_field(scan, record, used - 1).size == 0)
        used--;
    return used;
}

bool record_is_blank(const struct scan *scan, struct record record)
{
    const char *at = scan->text + record.start, *end = scan->text + record.end;
    while (at < end && (*at == scan->syntax.delimiter || *at == DOS_END_OF_FILE ||
                        (scan->syntax.trim && is_blank(*at))))
        at++;
    return at == end;
}

bool record_has_stray(const struct scan *scan, struct record record)
{
    const uint32_t *strays = scan->strays.items;
    size_t low = 0;
    for (size_t high = scan->strays.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strays[middle] < record.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < scan->strays.count && strays[low] < record.end;
}

struct bytes field_unquote(const struct scan *scan, struct bytes field, char **spare)
{
    char quote = scan->syntax.quote;
    if (!quote || field.size < 2 || field.data[0] != quote)
        return field;
    struct bytes inner = {field.data + 1, field.size - 2};
    struct bytes value = {*spare, copy_unescaped(inner, quote, *spare)};
    *spare += value.size;
    return value;
}

size_t record_next_view_size(size_t size)
{
    return MIN(size * 4, (size_t)MAX_RECORD_BYTES + sizeof "\r\n");
}

bool record_is_too_wide(const struct scan *scan)
{
    size_t finished = scan->record_count ? scan->marks[scan->record_count].fields : 0;
    return scan->ends.count - finished > (size_t)2 * MAX_COLUMNS;
}
