#include "core/read/parquet_tail.h"

#include "core/base/wire.h"

#include <sys/stat.h>

/* In Thrift's compact form: the logical type TIMESTAMP(isAdjustedToUTC, NANOS), and the start of a
 * schema element of type INT96. */
#define ZONED_NANOSECONDS "\x8c\x11\x1c\x3c\0\0\0"
#define INT96_COLUMN "\x15\x06\x25"

enum { NO_ZONE = 0x12, VERSION_FIELD = 0x15, SCHEMA_FIELD = 0x19, LONG_LIST = 15 };
enum { THRIFT_BYTE = 3, THRIFT_I64 = 6, THRIFT_BINARY = 8, THRIFT_STRUCT = 12 };

int parquet_tail_load(struct parquet_tail *tail, const struct file *file, struct error *err)
{
    struct stat info;
    struct {
        uint32_t size;
        char magic[4];
    } last = {0};
    if (fstat(file->fd, &info) < 0)
        return error_system(err, "cannot read %s", file->path);
    uint64_t end = MAX((uint64_t)info.st_size, sizeof last) - sizeof last;
    TRY(file_read_at(file, &last, sizeof last, end, err));
    if (memcmp(last.magic, PARQUET_FILE_MAGIC, sizeof last.magic) != 0 || last.size > end)
        return error_set(err, ERROR_DATA,
                         "this is not a Parquet file, or it is cut short or encrypted");
    tail->bytes.size = 0;
    tail->offset = end - last.size;
    ssize_t got =
        file_read_at(file, buffer_reserve(&tail->bytes, last.size), last.size, tail->offset, err);
    tail->bytes.size = (size_t)MAX(got, 0);
    return got < 0 ? -1 : 0;
}

static unsigned take_byte(struct wire *in)
{
    struct bytes byte = wire_get_raw(in, 1);
    return byte.size ? (unsigned char)byte.data[0] : 0;
}

struct bytes parquet_tail_schema(const struct parquet_tail *tail)
{
    struct wire in = wire_open(buffer_bytes(&tail->bytes));
    in.broken |= take_byte(&in) != VERSION_FIELD;
    wire_get(&in);
    in.broken |= take_byte(&in) != SCHEMA_FIELD;
    const char *start = in.rest.data;
    uint64_t open = take_byte(&in) >> 4; /* structs that are yet to end */
    if (open == LONG_LIST)
        open = wire_get(&in);
    while (open && !in.broken) {
        unsigned field = take_byte(&in), type = field & 0xf;
        if (field && field == type)
            wire_get(&in); /* the field's number */
        if (!field || type == THRIFT_STRUCT)
            open = field ? open + 1 : open - 1;
        else if (type == THRIFT_BYTE)
            take_byte(&in);
        else if (type == THRIFT_BINARY)
            wire_get_raw(&in, wire_get(&in));
        else if (type > THRIFT_I64)
            in.broken = true;
        else if (type > THRIFT_BYTE)
            wire_get(&in);
    }
    return (struct bytes){start, in.broken ? 0 : (size_t)(in.rest.data - start)};
}

bool parquet_tail_has_int96(const struct parquet_tail *tail)
{
    return memmem(tail->bytes.data, tail->bytes.size, INT96_COLUMN, strlen(INT96_COLUMN));
}

bool parquet_tail_drop_nanosecond_zones(struct parquet_tail *tail)
{
    char *at = tail->bytes.data, *end = at + tail->bytes.size;
    bool found = false;
    while ((at = memmem(at, (size_t)(end - at), ZONED_NANOSECONDS, sizeof ZONED_NANOSECONDS))) {
        *++at = NO_ZONE;
        found = true;
    }
    return found;
}
