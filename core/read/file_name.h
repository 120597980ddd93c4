/* What the name of a file, or of an archive's member, says about it. Letter case is ignored. */
#pragma once

#include "core/config/table_config.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_BZIP2,
    COMPRESSION_XZ
};
enum container { CONTAINER_NONE, CONTAINER_ZIP, CONTAINER_TAR };

struct file_kind {
    enum compression compression;
    enum container container; /* inside the compression */
    enum input_format format; /* CSV, whose delimiter is found in the text, if nothing else fits */
};

struct file_kind file_kind_of(const char *name);
/* "a.csv" for both "a.csv" and "a.csv.gz". */
struct bytes file_name_less_compression(const char *name);
/* The table's format, or where it gives none, that of the name. Never INPUT_BY_EXTENSION. */
enum input_format input_format_of(const struct table_config *table, const char *name);

/* Whether one part of a path names what programs leave beside data: hidden files, markers such
 * as _SUCCESS, lock files, backups and documentation. */
bool file_name_is_clutter(const char *name);
/* Matches one part of a path. Clutter matches only a pattern that starts as the name does. */
bool file_name_matches(const char *pattern, const char *name);
