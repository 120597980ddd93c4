#include "core/write/parquet/types.h"

enum { DECIMAL_DIGITS_IN_32_BITS = 9, REPETITION_OPTIONAL = 1 };

enum converted_type {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8 = 0,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIME_MICROS = 8,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_UINT_64 = 14,
};

enum logical_type {
    LOGICAL_NONE = 0,
    LOGICAL_STRING = 1,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
};

enum time_unit { UNIT_MICROS = 2, UNIT_NANOS = 3 };

static const struct {
    enum physical_type physical;
    enum converted_type converted; /* for readers that predate logical types */
    enum logical_type logical;
} stored_as[TYPE_COUNT] = {
    [TYPE_STRING] = {PHYSICAL_BYTE_ARRAY, CONVERTED_UTF8, LOGICAL_STRING},
    [TYPE_BOOLEAN] = {PHYSICAL_BOOLEAN, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_INTEGER] = {PHYSICAL_INT32, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_BIGINT] = {PHYSICAL_INT64, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_FLOAT] = {PHYSICAL_FLOAT, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_DOUBLE] = {PHYSICAL_DOUBLE, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_DECIMAL] = {PHYSICAL_INT64, CONVERTED_DECIMAL, LOGICAL_DECIMAL},
    [TYPE_DATE] = {PHYSICAL_INT32, CONVERTED_DATE, LOGICAL_DATE},
    [TYPE_TIMESTAMP] = {PHYSICAL_INT64, CONVERTED_TIMESTAMP_MICROS, LOGICAL_TIMESTAMP},
    [TYPE_BINARY] = {PHYSICAL_BYTE_ARRAY, CONVERTED_NONE, LOGICAL_NONE},
    [TYPE_UBIGINT] = {PHYSICAL_INT64, CONVERTED_UINT_64, LOGICAL_INTEGER},
    [TYPE_TIME] = {PHYSICAL_INT64, CONVERTED_TIME_MICROS, LOGICAL_TIME},
};

enum physical_type physical_type_of(struct type type)
{
    if (type.id == TYPE_DECIMAL && type.precision <= DECIMAL_DIGITS_IN_32_BITS)
        return PHYSICAL_INT32;
    if (type.id == TYPE_DECIMAL && type.precision > DECIMAL_DIGITS_IN_64_BITS)
        return PHYSICAL_FIXED_BYTE_ARRAY;
    return stored_as[type.id].physical;
}

static void put_logical_type(struct thrift *element, struct type type)
{
    enum logical_type logical = stored_as[type.id].logical;
    struct thrift choice = thrift_struct(element, 10);
    struct thrift details = thrift_struct(&choice, (int)logical);
    if (logical == LOGICAL_DECIMAL) {
        thrift_i32(&details, 1, type.scale);
        thrift_i32(&details, 2, type.precision);
    } else if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
        thrift_bool(&details, 1, type.utc);
        struct thrift unit = thrift_struct(&details, 2);
        thrift_empty_struct(&unit, type.nanoseconds ? UNIT_NANOS : UNIT_MICROS);
        thrift_end(&unit);
    } else if (logical == LOGICAL_INTEGER) {
        thrift_field(&details, 1, THRIFT_BYTE); /* bitWidth */
        buffer_append_byte(details.out, 64);
        thrift_bool(&details, 2, false); /* isSigned */
    }
    thrift_end(&details);
    thrift_end(&choice);
}

static void put_element(struct buffer *out, const struct field *field)
{
    struct type type = field->type;
    enum physical_type physical = physical_type_of(type);
    struct thrift element = thrift_begin(out);
    thrift_i32(&element, 1, physical);
    if (physical == PHYSICAL_FIXED_BYTE_ARRAY)
        thrift_i32(&element, 2, sizeof(int128));
    thrift_i32(&element, 3, REPETITION_OPTIONAL);
    thrift_binary(&element, 4, bytes_of(field->name));
    if (stored_as[type.id].converted != CONVERTED_NONE && !type.nanoseconds)
        thrift_i32(&element, 6, stored_as[type.id].converted);
    if (type.id == TYPE_DECIMAL) {
        thrift_i32(&element, 7, type.scale);
        thrift_i32(&element, 8, type.precision);
    }
    if (stored_as[type.id].logical != LOGICAL_NONE)
        put_logical_type(&element, type);
    thrift_end(&element);
}

void schema_put_elements(struct schema schema, struct thrift *file, int id)
{
    thrift_list(file, id, THRIFT_STRUCT, schema.count + 1);
    struct thrift root = thrift_begin(file->out);
    thrift_binary(&root, 4, bytes_of("schema"));
    thrift_i32(&root, 5, (int32_t)schema.count);
    thrift_end(&root);
    for (size_t i = 0; i < schema.count; i++)
        put_element(file->out, &schema.fields[i]);
}
