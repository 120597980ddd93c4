/* Six bytes choose the spec, the options and the splits; the rest is the file. */
#include "tests/fuzz/any_split.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const encodings[] = {NULL, NULL, "windows-1252", "utf-16"};
    if (size < 6)
        return 0;
    struct fixed_column columns[] = {
        {.name = "a", .start = data[2] % 16, .length = 1 + data[3] % 24, .trim = true},
        {.name = "b", .start = data[4] % 16, .length = 1 + data[5] % 24, .trim = data[0] & 1},
    };
    struct table_config table = table_config_defaults;
    table.format = INPUT_FIXED_WIDTH;
    table.fixed = (struct fixed_spec){.columns = columns,
                                      .column_count = COUNT_OF(columns),
                                      .filter_position = data[2] / 16,
                                      .filter_length = 1 + data[4] / 128,
                                      .filter_value = data[0] & 2 ? "P" : NULL,
                                      .min_line_length = data[1] / 16};
    table.read.quarantine = data[0] & 4;
    table.read.skip = data[0] & 8 ? 1 : -1;
    table.read.encoding = encodings[data[0] >> 6];
    check_any_split(&table, (struct bytes){(const char *)data + 6, size - 6}, 2 + data[1] % 8);
    return 0;
}
