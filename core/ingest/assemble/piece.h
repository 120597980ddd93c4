/* A piece is a run of one partition's rows, staged and big enough to stand alone: a Parquet row
 * group, or rows in plain form. The master knows every piece. */
#pragma once

#include "core/ingest/assemble/staging.h"
#include "core/table/batch_codec.h"

struct piece {
    struct extent extent; /* the plain rows, or a row group's data */
    uint64_t order;       /* ascends with its partition's rows; ties go by extent.offset */
    uint32_t rows;
    uint32_t footer_bytes;   /* what a row group adds to a footer */
    uint32_t partition;      /* the catalog's own */
    uint32_t metadata_bytes; /* a row group's metadata, or an HDF5 survey, follows the extent */
    uint64_t metadata_checksum;
};

static inline struct extent piece_metadata(const struct piece *piece)
{
    return (struct extent){piece->extent.file, piece->extent.offset + piece->extent.size,
                           piece->metadata_bytes, piece->metadata_checksum};
}

void piece_put(struct buffer *out, const struct piece *piece);
struct piece piece_get(struct wire *in);

/* Stages a task's pieces. */
struct piece_writer {
    struct staging_writer staging;
    struct parquet_encoder *encoder; /* NULL when pieces are plain */
    struct batch_codec codec;
    struct buffer report; /* a partition's folder and a piece, for each piece */
};

/* Borrows `layout`. */
void piece_writer_init(struct piece_writer *writer, const struct table_layout *layout,
                       bool encodes);
/* Also removes what an unfinished task staged. */
void piece_writer_release(struct piece_writer *writer);
/* Stages the rows as one plain piece, or as row groups small enough for the packer. */
int piece_write(struct piece_writer *writer, struct bytes folder, uint64_t order,
                const struct batch *batch, struct selection rows, struct error *err) MUST_CHECK;
/* Ends the task, and appends the report that catalog_add takes. */
int piece_writer_finish(struct piece_writer *writer, struct buffer *out,
                        struct error *err) MUST_CHECK;

/* Set staging.staging_dir, and zero the rest. It keeps the last piece in memory. */
struct piece_reader {
    struct staging_reader staging;
    struct batch_codec codec;
    struct extent loaded;
    struct buffer bytes;
};

/* Appends `count` rows of a plain piece, from its row `first`, to a batch of the stored columns. */
int piece_read_rows(struct piece_reader *reader, const struct piece *piece, size_t first,
                    size_t count, struct batch *batch, struct error *err) MUST_CHECK;
void piece_reader_release(struct piece_reader *reader);
