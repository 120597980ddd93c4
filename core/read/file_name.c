#include "core/read/file_name.h"

#include <fnmatch.h>
#include <strings.h>

/* Outer layers first, since suffixes are taken off in this order. */
static const struct {
    const char *suffix;
    struct file_kind kind;
} suffixes[] = {
    {".gz", {.compression = COMPRESSION_GZIP}},
    {".gzip", {.compression = COMPRESSION_GZIP}},
    {".bgz", {.compression = COMPRESSION_GZIP}},
    {".zst", {.compression = COMPRESSION_ZSTD}},
    {".zstd", {.compression = COMPRESSION_ZSTD}},
    {".bz2", {.compression = COMPRESSION_BZIP2}},
    {".xz", {.compression = COMPRESSION_XZ}},
    {".tgz", {.compression = COMPRESSION_GZIP, .container = CONTAINER_TAR}},
    {".tzst", {.compression = COMPRESSION_ZSTD, .container = CONTAINER_TAR}},
    {".tbz2", {.compression = COMPRESSION_BZIP2, .container = CONTAINER_TAR}},
    {".txz", {.compression = COMPRESSION_XZ, .container = CONTAINER_TAR}},
    {".tar", {.container = CONTAINER_TAR}},
    {".zip", {.container = CONTAINER_ZIP}},
    {".tsv", {.format = INPUT_TSV}},
    {".tab", {.format = INPUT_TSV}},
    {".json", {.format = INPUT_JSON}},
    {".jsonl", {.format = INPUT_JSON}},
    {".ndjson", {.format = INPUT_JSON}},
    {".parquet", {.format = INPUT_PARQUET}},
};

static bool ends_in(struct bytes name, const char *suffix)
{
    size_t length = strlen(suffix);
    return name.size >= length && strncasecmp(name.data + name.size - length, suffix, length) == 0;
}

struct file_kind file_kind_of(const char *name)
{
    struct file_kind kind = {.format = INPUT_CSV};
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!ends_in((struct bytes){name, size}, suffixes[i].suffix))
            continue;
        size -= strlen(suffixes[i].suffix);
        struct file_kind found = suffixes[i].kind;
        kind.compression = kind.compression ? kind.compression : found.compression;
        kind.container = found.container;
        kind.format = found.format ? found.format : kind.format;
        if (found.container || found.format)
            break;
    }
    return kind;
}

struct bytes file_name_less_compression(const char *name)
{
    struct bytes rest = bytes_of(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i].kind.compression && ends_in(rest, suffixes[i].suffix))
            rest.size -= strlen(suffixes[i].suffix);
    return rest;
}

enum input_format input_format_of(const struct table_config *table, const char *name)
{
    return table->format == INPUT_BY_EXTENSION ? file_kind_of(name).format : table->format;
}

/* No more than these: "license" may well be a folder of data, and .md may be Maryland. */
static bool is_documentation(const char *name)
{
    return strcmp(name, "README") == 0 || strcmp(name, "LICENSE") == 0 ||
           strcasecmp(name, "README.txt") == 0 || strcasecmp(name, "README.md") == 0 ||
           ends_in(bytes_of(name), ".pdf");
}

bool file_name_is_clutter(const char *name)
{
    /* _2020.csv and _key=1 are data; _SUCCESS and __MACOSX are not. */
    bool marker = name[0] == '_' && !strpbrk(name, ".=");
    bool backup = name[0] && name[strlen(name) - 1] == '~';
    return name[0] == '.' || marker || backup || strncmp(name, "~$", 2) == 0 ||
           strcasecmp(name, "Thumbs.db") == 0 || strcasecmp(name, "desktop.ini") == 0 ||
           is_documentation(name);
}

bool file_name_matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0 && (pattern[0] == name[0] || !file_name_is_clutter(name));
}
