#include "core/map/records.h"

#include "core/base/wire.h"

/* The window reaches back too, since tasks finish a little out of order. */
enum { BEHIND_BYTES = 32 << 10, AHEAD_BYTES = 96 << 10 };

static int window_load(struct record_reader *reader, uint64_t offset, size_t ahead,
                       struct error *err)
{
    reader->start = offset - MIN(offset, BEHIND_BYTES);
    reader->window.size = 0;
    size_t size = offset - reader->start + ahead;
    ssize_t got = file_read_at(&reader->file, buffer_reserve(&reader->window, size), size,
                               reader->start, err);
    TRY(got);
    reader->window.size = (size_t)got;
    return 0;
}

static struct wire window_at(const struct record_reader *reader, uint64_t offset)
{
    struct wire in = wire_open(buffer_bytes(&reader->window));
    wire_get_raw(&in, offset - reader->start);
    return in;
}

int record_read(struct record_reader *reader, uint64_t offset, struct bytes *record,
                struct error *err)
{
    struct wire in = window_at(reader, offset);
    *record = wire_get_bytes(&in);
    if (!in.broken)
        return 0;
    TRY(window_load(reader, offset, AHEAD_BYTES, err));
    in = window_at(reader, offset);
    uint64_t size = wire_get(&in);
    if (size > in.rest.size)
        TRY(window_load(reader, offset, size + AHEAD_BYTES, err));
    in = window_at(reader, offset);
    *record = wire_get_bytes(&in);
    return wire_check(&in, reader->file.path, err);
}

void record_reader_release(struct record_reader *reader)
{
    file_close(&reader->file);
    buffer_release(&reader->window);
}
