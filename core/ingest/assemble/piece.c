#include "core/ingest/assemble/piece.h"

#include "core/ingest/assemble/packer.h"
#include "core/write/hdf5.h"
#include "core/write/parquet.h"

void piece_put(struct buffer *out, const struct piece *piece)
{
    extent_put(out, piece->extent);
    wire_put(out, piece->order);
    wire_put(out, piece->rows);
    wire_put(out, piece->metadata_bytes);
    wire_put(out, piece->metadata_checksum);
    wire_put(out, piece->footer_bytes);
}

struct piece piece_get(struct wire *in)
{
    struct piece piece = {.extent = extent_get(in)};
    piece.order = wire_get(in);
    piece.rows = (uint32_t)wire_get(in);
    piece.metadata_bytes = (uint32_t)wire_get(in);
    piece.metadata_checksum = wire_get(in);
    piece.footer_bytes = (uint32_t)wire_get(in);
    return piece;
}

void piece_writer_init(struct piece_writer *writer, const struct table_layout *layout, bool encodes)
{
    *writer = (struct piece_writer){.staging.layout = layout};
    if (encodes)
        writer->encoder = parquet_encoder_create(layout->stored, layout->output.codec);
}

void piece_writer_release(struct piece_writer *writer)
{
    staging_abandon(&writer->staging);
    parquet_encoder_destroy(writer->encoder);
    batch_codec_release(&writer->codec);
    buffer_release(&writer->report);
}

/* Takes what is pending as the piece's metadata, and reports the piece. */
static int end_piece(struct piece_writer *writer, struct bytes folder, struct piece piece,
                     struct error *err)
{
    struct extent metadata;
    TRY(staging_seal(&writer->staging, &metadata, err));
    piece.metadata_bytes = (uint32_t)metadata.size;
    piece.metadata_checksum = metadata.checksum;
    wire_put_bytes(&writer->report, folder);
    piece_put(&writer->report, &piece);
    return 0;
}

static int stage_group(struct piece_writer *writer, struct bytes folder, struct piece piece,
                       const struct parquet_group *group, struct error *err)
{
    TRY(staging_append(&writer->staging, group->data, &piece.extent, err));
    buffer_append(&writer->staging.pending, group->metadata.data, group->metadata.size);
    piece.footer_bytes = (uint32_t)group->footer_bytes;
    return end_piece(writer, folder, piece, err);
}

/* How many of the rows that are left to try next: even groups that fill most of `room`. */
static size_t rows_to_try(size_t left, double row_bytes, double room)
{
    size_t groups = (size_t)MIN((double)left * row_bytes / (0.92 * room), (double)left) + 1;
    return (left + groups - 1) / groups;
}

/* How many rows to try first; each group that is encoded gives a better guess. */
static int first_rows_to_try(struct piece_writer *writer, const struct batch *batch,
                             struct selection rows, size_t *count, struct error *err)
{
    enum { SAMPLE_SHARE = 8 };
    double room = (double)packer_group_room(&writer->staging.layout->output, 0);
    *count = rows_to_try(rows.count, (double)batch_bytes(batch) / (double)batch->rows / 2, room);
    size_t sampled = *count / SAMPLE_SHARE;
    if (*count == rows.count || sampled < 256)
        return 0;
    /* Sparse and repetitive columns shrink far more than by half, and readers want long groups. */
    struct parquet_group sample;
    TRY(parquet_encode(writer->encoder, batch, selection_slice(rows, 0, sampled), &sample, err));
    *count = rows_to_try(rows.count, (double)sample.data.size / (double)sampled, room);
    return 0;
}

static int write_groups(struct piece_writer *writer, struct bytes folder, uint64_t order,
                        const struct batch *batch, struct selection rows, struct error *err)
{
    const struct output_options *output = &writer->staging.layout->output;
    size_t count = 0;
    TRY(first_rows_to_try(writer, batch, rows, &count, err));
    bool missed = false;
    while (rows.count) {
        struct parquet_group group;
        TRY(parquet_encode(writer->encoder, batch, selection_slice(rows, 0, count), &group, err));
        uint64_t room = packer_group_room(output, group.footer_bytes);
        bool fits = group.data.size <= room || count == 1;
        if (fits) {
            struct piece piece = {.order = order, .rows = (uint32_t)count};
            TRY(stage_group(writer, folder, piece, &group, err));
            rows = selection_slice(rows, count, rows.count - count);
        }
        size_t next =
            rows_to_try(rows.count, (double)group.data.size / (double)count, (double)room);
        /* Rows of very uneven size defeat the estimate, so a second miss halves. */
        count = fits ? next : MIN(next, missed ? count / 2 : count - 1);
        missed = !fits;
    }
    return 0;
}

int piece_write(struct piece_writer *writer, struct bytes folder, uint64_t order,
                const struct batch *batch, struct selection rows, struct error *err)
{
    if (writer->encoder)
        return write_groups(writer, folder, order, batch, rows, err);
    struct staging_writer *staging = &writer->staging;
    struct piece piece = {.order = order, .rows = (uint32_t)rows.count};
    batch_encode(&writer->codec, batch, staging->layout->stored.count, rows, &staging->pending);
    TRY(staging_seal(staging, &piece.extent, err));
    if (staging->layout->output.format == OUTPUT_HDF5)
        hdf5_survey(batch, staging->layout->stored.count, rows, &staging->pending);
    return end_piece(writer, folder, piece, err);
}

int piece_writer_finish(struct piece_writer *writer, struct buffer *out, struct error *err)
{
    TRY(staging_finish(&writer->staging, err));
    buffer_append(out, writer->report.data, writer->report.size);
    writer->report.size = 0;
    return 0;
}

int piece_read_rows(struct piece_reader *reader, const struct piece *piece, size_t first,
                    size_t count, struct batch *batch, struct error *err)
{
    if (!reader->bytes.size || reader->loaded.file != piece->extent.file ||
        reader->loaded.offset != piece->extent.offset) {
        reader->bytes.size = 0;
        TRY(staging_read(&reader->staging, &piece->extent, 1, &reader->bytes, err));
        reader->loaded = piece->extent;
    }
    return batch_decode(&reader->codec, buffer_bytes(&reader->bytes), first, count, batch, err);
}

void piece_reader_release(struct piece_reader *reader)
{
    staging_reader_close(&reader->staging);
    batch_codec_release(&reader->codec);
    buffer_release(&reader->bytes);
}
