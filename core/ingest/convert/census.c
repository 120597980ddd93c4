#include "core/ingest/convert/census.h"

#include "core/table/schema.h"

enum { CENSUS_VERSION = 1 };

static struct bytes key_of(struct census *census, const char *name)
{
    census->key.size = 0;
    name_fold(bytes_of(name), &census->key);
    return buffer_bytes(&census->key);
}

uint32_t census_add(struct census *census, struct census_column column)
{
    size_t count = census_count(census);
    uint32_t at = interner_add(&census->keys, key_of(census, column.name));
    if (at == count) {
        census->columns = memory_grow(census->columns, &census->capacity, count + 1, sizeof column);
        column.name = arena_copy(&census->keys.arena, column.name, strlen(column.name));
        census->columns[at] = column;
        census->changes++;
        return at;
    }
    struct census_column *known = &census->columns[at];
    evidence seen = evidence_merge(known->seen, column.seen);
    bool from_name = known->from_name && column.from_name;
    struct typing typing = typing_merge(known->typing, column.typing);
    census->changes += seen != known->seen || from_name != known->from_name ||
                       typing_pack(typing) != typing_pack(known->typing);
    known->typing = typing;
    known->seen = seen;
    known->from_name = from_name;
    return at;
}

uint32_t census_find(struct census *census, const char *name)
{
    return interner_find(&census->keys, key_of(census, name));
}

void census_put(struct buffer *out, const struct census_column *columns, size_t count)
{
    wire_put(out, CENSUS_VERSION);
    wire_put(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_put_string(out, columns[i].name);
        wire_put(out, columns[i].seen);
        wire_put(out, columns[i].from_name);
        wire_put(out, typing_pack(columns[i].typing));
    }
}

int census_merge(struct census *census, struct bytes encoded, struct error *err)
{
    struct wire in = wire_open(encoded);
    if (wire_get(&in) > CENSUS_VERSION) {
        error_set(err, ERROR_FAILED, "a newer release of fairway recorded this table's columns");
        return error_hint(err, "use that release");
    }
    for (size_t count = wire_get_count(&in); count > 0; count--) {
        struct census_column column = {.name = wire_get_string(&in)};
        column.seen = (evidence)wire_get(&in);
        column.from_name = wire_get(&in);
        column.typing = typing_unpack((uint32_t)wire_get(&in));
        in.broken |= !column.name;
        if (in.broken)
            break;
        census_add(census, column);
    }
    if (census_count(census) > MAX_COLUMNS) {
        error_set(err, ERROR_DATA, "the inputs have more than %d different columns", MAX_COLUMNS);
        return error_hint(err, "if the files have no header line, set read_options.header: false");
    }
    return wire_check(&in, "the record of an input's columns", err);
}

void census_release(struct census *census)
{
    interner_release(&census->keys);
    free(census->columns);
    buffer_release(&census->key);
    *census = (struct census){.changes = census->changes + 1};
}

bool census_has_text(const struct census *census)
{
    for (size_t i = 0; i < census_count(census); i++) {
        if (!census->columns[i].from_name)
            return true;
    }
    return false;
}
