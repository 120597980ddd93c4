/* The first byte picks a declared type or none, the second the options; a line is a value. */
#include "tests/support/parsed_column.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {
        "BOOLEAN",        "INTEGER",       "BIGINT", "FLOAT",     "DOUBLE", "DECIMAL(9,2)",
        "DECIMAL(18,18)", "DECIMAL(38,5)", "DATE",   "TIMESTAMP", "TIME",   "UBIGINT"};
    static const char *const date_formats[] = {NULL, "%d/%m/%y", "%Y%m%d",
                                               "%a %b %e %I:%M %p %Y %z"};
    if (size < 2)
        return 0;
    size_t choice = data[0] % (2 * COUNT_OF(types));
    struct reading reading = {.declared = choice < COUNT_OF(types)};
    struct error err;
    if (reading.declared && type_parse(types[choice], &reading.type, &err) < 0)
        abort();
    reading.fixed_width = reading.declared && data[1] & 0x40;
    reading.implied_decimals = reading.type.id == TYPE_DECIMAL && data[1] & 0x80 ? 2 : 0;
    struct notation notation = notation_of("\0\0.,"[data[1] & 3], "\0\0 '"[data[1] >> 2 & 3],
                                           date_formats[data[1] >> 4 & 3]);

    struct parsed_column parsed;
    parsed_column_read(&parsed, (struct bytes){(const char *)data + 2, size - 2}, '\n', reading,
                       &notation);
    if (!parsed_column_is_consistent(&parsed, &notation))
        abort();
    parsed_column_release(&parsed);
    return 0;
}
