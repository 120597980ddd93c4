#include "core/write/compressor.h"

/* ISA-L is twice as fast, but its output varies with the CPU and with its state's address. */
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "core/base/memory.h"

enum { DEFLATE_LEVEL = 1, ZSTD_LEVEL = 1 };

struct compressor {
    enum codec codec;
    enum deflate_wrapper wrapper;
    struct libdeflate_compressor *deflate;
    ZSTD_CCtx *zstd;
};

struct compressor *compressor_create(enum codec codec, enum deflate_wrapper wrapper)
{
    struct compressor *compressor = memory_new(1, sizeof *compressor);
    compressor->codec = codec;
    compressor->wrapper = wrapper;
    if (codec == CODEC_GZIP)
        compressor->deflate = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (codec == CODEC_ZSTD)
        compressor->zstd = ZSTD_createCCtx();
    return compressor;
}

void compressor_destroy(struct compressor *compressor)
{
    if (!compressor)
        return;
    libdeflate_free_compressor(compressor->deflate);
    ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}

/* Each of these writes past the end of `output`, and returns the size, or 0 on failure. */

static size_t run_snappy(struct compressor *compressor, struct bytes input, struct buffer *output)
{
    (void)compressor;
    size_t size = snappy_max_compressed_length(input.size);
    char *out = buffer_reserve(output, size);
    return snappy_compress(input.data, input.size, out, &size) == SNAPPY_OK ? size : 0;
}

static size_t run_deflate(struct compressor *compressor, struct bytes input, struct buffer *output)
{
    if (!compressor->deflate)
        return 0;
    size_t room = libdeflate_gzip_compress_bound(compressor->deflate, input.size);
    char *out = buffer_reserve(output, room);
    if (compressor->wrapper == WRAPPER_ZLIB)
        return libdeflate_zlib_compress(compressor->deflate, input.data, input.size, out, room);
    return libdeflate_gzip_compress(compressor->deflate, input.data, input.size, out, room);
}

static size_t run_zstd(struct compressor *compressor, struct bytes input, struct buffer *output)
{
    if (!compressor->zstd)
        return 0;
    size_t room = ZSTD_compressBound(input.size);
    char *out = buffer_reserve(output, room);
    size_t size =
        ZSTD_compressCCtx(compressor->zstd, out, room, input.data, input.size, ZSTD_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static size_t run_lz4(struct compressor *compressor, struct bytes input, struct buffer *output)
{
    (void)compressor;
    int room = LZ4_compressBound((int)input.size);
    char *out = buffer_reserve(output, (size_t)room);
    return (size_t)LZ4_compress_default(input.data, out, (int)input.size, room);
}

int compressor_run(struct compressor *compressor, struct bytes input, struct buffer *output,
                   struct error *err)
{
    static size_t (*const runs[])(struct compressor *, struct bytes, struct buffer *) = {
        [CODEC_SNAPPY] = run_snappy,
        [CODEC_GZIP] = run_deflate,
        [CODEC_ZSTD] = run_zstd,
        [CODEC_LZ4] = run_lz4,
    };
    if (compressor->codec == CODEC_NONE) {
        buffer_append(output, input.data, input.size);
        return 0;
    }
    size_t size = runs[compressor->codec](compressor, input, output);
    if (!size)
        return error_set(err, ERROR_SYSTEM, "cannot compress %s", size_text(input.size).text);
    output->size += size;
    return 0;
}
