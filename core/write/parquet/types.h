/* How column types are stored in Parquet. Numbers here, and field ids throughout this folder, are
 * those of the format's parquet.thrift. */
#pragma once

#include "core/table/schema.h"
#include "core/write/parquet/thrift.h"

enum physical_type {
    PHYSICAL_BOOLEAN = 0,
    PHYSICAL_INT32 = 1,
    PHYSICAL_INT64 = 2,
    PHYSICAL_FLOAT = 4,
    PHYSICAL_DOUBLE = 5,
    PHYSICAL_BYTE_ARRAY = 6,
    PHYSICAL_FIXED_BYTE_ARRAY = 7, /* decimals of over 18 digits, in 16 bytes */
};

enum physical_type physical_type_of(struct type type);

/* Writes the list of SchemaElements as a field of `file`. */
void schema_put_elements(struct schema schema, struct thrift *file, int id);
