#include "core/read/parquet_tail.h"

#include "core/base/wire.h"
#include "core/table/batch.h"

#include <sys/stat.h>

/* In Thrift's compact form: the logical type TIMESTAMP(isAdjustedToUTC, NANOS). */
#define ZONED_NANOSECONDS "\x8c\x11\x1c\x3c\0\0\0"

enum { NO_ZONE = 0x12, LONG_LIST = 15, LIST_OF_ONE_STRUCT = 0x1c };
/* A footer's first fields, in order. */
enum { VERSION_FIELD = 0x15, SCHEMA_FIELD = 0x19, ROWS_FIELD = 0x16, ROW_GROUPS_FIELD = 0x19 };
enum { THRIFT_BYTE = 3, THRIFT_I64 = 6, THRIFT_BINARY = 8, THRIFT_STRUCT = 12 };
/* The fields of a schema element, and the physical type, that matter here. */
enum { ELEMENT_TYPE = 1, ELEMENT_NAME = 4, ELEMENT_PRECISION = 8, INT96 = 3 };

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
    if (memcmp(last.magic, PARQUET_MAGIC, sizeof last.magic) != 0 || last.size > end)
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

/* Thrift gives a number n that is not negative as 2n. */
static uint64_t take_number(struct wire *in)
{
    return wire_get(in) / 2;
}

/* Takes one schema element, with the structs within it. */
static void take_element(struct wire *in, struct parquet_schema *schema)
{
    struct bytes name = {0};
    uint64_t id = 0;
    for (size_t depth = 1; depth && !in->broken;) {
        unsigned field = take_byte(in), type = field & 0xf;
        uint64_t next_id = field && field == type ? take_number(in) : id + (field >> 4);
        bool is_own = depth == 1;
        id = is_own ? next_id : id;
        if (!field || type == THRIFT_STRUCT) {
            depth = field ? depth + 1 : depth - 1;
        } else if (type == THRIFT_BYTE) {
            take_byte(in);
        } else if (type == THRIFT_BINARY) {
            struct bytes text = wire_get_raw(in, wire_get(in));
            name = is_own && id == ELEMENT_NAME ? text : name;
        } else if (type > THRIFT_I64) {
            in->broken = true;
        } else if (type > THRIFT_BYTE) {
            uint64_t number = take_number(in);
            schema->has_int96 |= is_own && id == ELEMENT_TYPE && number == INT96;
            if (is_own && id == ELEMENT_PRECISION && number > DECIMAL_MAX_DIGITS)
                schema->wide_decimal = name;
        }
    }
}

struct parquet_schema parquet_tail_schema(const struct parquet_tail *tail)
{
    struct wire in = wire_open(buffer_bytes(&tail->bytes));
    in.broken |= take_byte(&in) != VERSION_FIELD;
    wire_get(&in);
    in.broken |= take_byte(&in) != SCHEMA_FIELD;
    struct parquet_schema schema = {.bytes.data = in.rest.data};
    uint64_t count = take_byte(&in) >> 4;
    if (count == LONG_LIST)
        count = wire_get(&in);
    for (; count && !in.broken; count--)
        take_element(&in, &schema);
    schema.bytes.size = in.broken ? 0 : (size_t)(in.rest.data - schema.bytes.data);
    in.broken |= take_byte(&in) != ROWS_FIELD;
    wire_get(&in);
    in.broken |= take_byte(&in) != ROW_GROUPS_FIELD;
    schema.has_one_row_group = take_byte(&in) == LIST_OF_ONE_STRUCT && !in.broken;
    return schema;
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
