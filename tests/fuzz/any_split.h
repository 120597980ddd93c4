/* What the fuzz targets of the text readers check. */
#pragma once

#include "core/base/utf8.h"
#include "tests/unit/reading.h"

/* Aborts unless the text gives valid UTF-8, and reads the same whole as in `parts` splits. */
static inline void check_any_split(const struct table_config *table, struct bytes text,
                                   size_t parts)
{
    struct transcript whole, split;
    transcribe(table, text, 0, &whole);
    transcribe(table, text, 1 + text.size / parts, &split);
    if (!transcripts_agree(&whole, &split) ||
        utf8_valid_size(buffer_bytes(&whole.cells)) != whole.cells.size)
        abort();
    transcript_release(&whole);
    transcript_release(&split);
}
