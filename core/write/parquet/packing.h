/* Parquet's bit-level encodings. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/word.h"

/* Appends flags, which are bytes of 0 or 1, as a bit each. */
void pack_flags(const uint8_t *flags, size_t count, struct buffer *out);

/* These append the hybrid of runs and packed bits. A code has 1 to 32 bits. */
void pack_hybrid_flags(const uint8_t *flags, size_t count, struct buffer *out);
void pack_hybrid_codes(const uint32_t *codes, size_t count, unsigned bits, struct buffer *out);
/* The same for `count` equal values. */
void pack_run(uint32_t value, size_t count, unsigned bits, struct buffer *out);

/* For the two below, the greatest value less the least must fit in this many bits. */
enum { DELTA_MAX_RANGE_BITS = 55 };

/* Appends DELTA_BINARY_PACKED. */
void pack_deltas(const int64_t *values, size_t count, struct buffer *out);
/* About how many bits pack_deltas spends on a value, judging by a sample. */
double deltas_estimate_bits(const int64_t *values, size_t count);
