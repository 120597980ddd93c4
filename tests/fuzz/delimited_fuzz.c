/* Two bytes choose the options and the splits; the rest is the file. */
#include "tests/fuzz/any_split.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const encodings[] = {NULL, NULL, "windows-1252", "utf-16"};
    if (size < 2)
        return 0;
    struct table_config table = table_config_defaults;
    table.read.delimiter = data[0] & 1 ? ',' : 0;
    table.read.quote = data[0] & 2 ? 0 : '"';
    table.read.header = !(data[0] & 4);
    table.read.trim = !(data[0] & 8);
    table.read.quarantine = data[0] & 16;
    table.read.skip = data[0] & 32 ? 1 : -1;
    table.read.encoding = encodings[data[0] >> 6];
    table.format = data[1] & 16 ? INPUT_TSV : INPUT_CSV;
    if (data[1] & 32)
        table.declared = (struct schema){(struct field[]){{.name = "a"}, {.name = "b"}}, 2};
    check_any_split(&table, (struct bytes){(const char *)data + 2, size - 2}, 2 + data[1] % 8);
    return 0;
}
