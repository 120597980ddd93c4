#include "core/ingest/assemble/share.h"

size_t share_begin(struct buffer *block, struct bytes folder)
{
    uint32_t size = 0;
    wire_put_bytes(block, folder);
    buffer_append(block, &size, sizeof size);
    return block->size;
}

void share_end(struct buffer *block, size_t start)
{
    uint32_t size = (uint32_t)(block->size - start);
    memcpy(block->data + start - sizeof size, &size, sizeof size);
}

struct bytes share_get(struct wire *block, struct bytes *folder)
{
    uint32_t size = 0;
    *folder = wire_get_bytes(block);
    struct bytes stored = wire_get_raw(block, sizeof size);
    memcpy(&size, stored.data, stored.size);
    return wire_get_raw(block, size);
}

void index_entry_put(struct buffer *out, const struct index_entry *entry)
{
    wire_put(out, entry->batch);
    wire_put(out, entry->slot);
    extent_put(out, entry->extent);
}

struct index_entry index_entry_get(struct wire *in)
{
    struct index_entry entry = {.batch = wire_get(in)};
    entry.slot = (unsigned)wire_get(in);
    entry.extent = extent_get(in);
    return entry;
}

void receipt_put(struct buffer *out, const struct receipt *receipt)
{
    wire_put(out, STAGING_VERSION);
    extent_put(out, receipt->index);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (receipt->slot_loads[slot]) {
            wire_put(out, receipt->slot_loads[slot]);
            buffer_append_byte(out, (char)slot);
        }
    }
    wire_put(out, 0);
}

int receipt_get(struct bytes bytes, struct receipt *receipt, struct error *err)
{
    struct wire in = wire_open(bytes);
    *receipt = (struct receipt){0};
    if (wire_get(&in) != STAGING_VERSION)
        return error_set(err, ERROR_DAMAGED, "rows were staged by another version of fairway");
    receipt->index = extent_get(&in);
    for (uint64_t load = wire_get(&in); load; load = wire_get(&in))
        receipt->slot_loads[(uint8_t)*wire_get_raw(&in, 1).data] = load;
    receipt->report = in.rest;
    return wire_check(&in, "the record of a staged file", err);
}
