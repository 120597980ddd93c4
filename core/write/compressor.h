/* Compresses blocks one by one. The output depends on the block alone, and not on the CPU. */
#pragma once

#include "core/config/table_config.h"

/* Parquet and HDF5 both say "gzip", but wrap the same stream in different ways. */
enum deflate_wrapper { WRAPPER_GZIP, WRAPPER_ZLIB };

struct compressor;

struct compressor *compressor_create(enum codec codec, enum deflate_wrapper wrapper);
void compressor_destroy(struct compressor *compressor);

/* Takes less than 2 GiB, and appends to `output`. CODEC_NONE appends the input. */
int compressor_run(struct compressor *compressor, struct bytes input, struct buffer *output,
                   struct error *err) MUST_CHECK;
