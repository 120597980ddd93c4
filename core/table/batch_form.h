/* What batch_encode.c and batch_decode.c share.
 *
 * The plain form is the number of rows, the number of columns, each column, and TEXT_PADDING zeros,
 * so that wide loads are safe. A column says whether it has nulls; if so, a byte per row follows.
 * Then come its values:
 * - numbers of 4 or 8 bytes: how many low bytes differ, the bytes that do not, and each row's low
 * ones;
 * - texts: the number of entries and of repeats, the entries' bytes, where each ends, and, if there
 *   are repeats, each row's entry. With no repeats there is an entry per row, null or not. Ends and
 *   entry numbers take as few whole bytes as the largest needs;
 * - others: as in memory. */
#pragma once

#include "core/table/batch_codec.h"

static inline void reserve_rows(struct batch_codec *codec, size_t rows)
{
    if (rows < codec->row_capacity)
        return;
    codec->cells = memory_grow(codec->cells, &codec->row_capacity, rows + 1, sizeof *codec->cells);
    codec->entry_codes = memory_resize(codec->entry_codes, codec->row_capacity, sizeof(uint32_t));
    codec->ends = memory_resize(codec->ends, codec->row_capacity, sizeof(uint32_t));
}

static inline size_t packed_width(size_t largest)
{
    return 1 + (largest > 0xff) + (largest > 0xffff) + (largest > 0xffffff);
}
