/* Writes one HDF5 file, in the layout of docs/output.md. Text is sized to the file, so a writer
 * takes surveys of all its rows first, and then the rows. Many may run on threads at once. */
#pragma once

#include "core/config/table_config.h"
#include "core/table/batch.h"

/* Appends the little that a writer must know beforehand of some rows' first columns. */
void hdf5_survey(const struct batch *batch, size_t column_count, struct selection rows,
                 struct buffer *out);

struct hdf5_writer;

/* Borrows the schema. The codec is CODEC_GZIP or CODEC_NONE. */
struct hdf5_writer *hdf5_writer_create(struct schema schema, enum codec codec);
/* Leaves an unfinished file for the caller to remove. */
void hdf5_writer_destroy(struct hdf5_writer *writer);

int hdf5_expect(struct hdf5_writer *writer, struct bytes survey, struct error *err) MUST_CHECK;
/* Creates the file, for at least one expected row. */
int hdf5_open(struct hdf5_writer *writer, const char *path, struct error *err) MUST_CHECK;
int hdf5_append(struct hdf5_writer *writer, const struct batch *batch, struct selection rows,
                struct error *err) MUST_CHECK;

enum { HDF5_PROFILE_STEPS = 16 };

/* Where a file's bytes went: what each of some equal shares of its rows took. The rest of the file
 * is metadata. */
struct hdf5_profile {
    double bytes[HDF5_PROFILE_STEPS];
};

/* Closes the file, without syncing it. */
int hdf5_finish(struct hdf5_writer *writer, struct hdf5_profile *profile,
                struct error *err) MUST_CHECK;
