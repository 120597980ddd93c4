/* Finds where to cut one folder's rows into HDF5 files of the target size. It does no I/O.
 *
 * A file's size is known only once it is written, since its text is padded to its own longest
 * value. So the cutter works in rounds, in each of which it asks for some drafts, all of which can
 * be written at once. First come small samples, then the files that they suggest, and then new
 * files around those that missed. What it asks for depends only on the sizes that it was told. */
#pragma once

#include "core/ingest/assemble/hdf5_curve.h"
#include "core/write/hdf5.h"

struct draft {
    uint64_t first, rows;
    bool is_sample;
    /* The caller fills these in. */
    uint64_t number; /* in the name of its file */
    uint64_t size;
    struct hdf5_profile profile;
};

struct draft_list {
    struct draft *items;
    size_t count, capacity;
};

/* Set the first three, zero the rest. */
struct cutter {
    uint64_t rows;
    uint64_t plain_bytes; /* roughly, before compression */
    uint64_t target_bytes;

    struct draft_list wanted; /* to write before the next round */
    struct draft_list files;  /* settled, in order; off the target only if no cut can meet it */

    struct draft_list spare; /* written and not settled, in order; off the target only if no cut can
                                meet it of first row, then of rows */
    struct curve curve;
    double metadata_bytes; /* of a file */
    unsigned round;
};

/* Takes in the drafts last wanted, and lists the next ones. With none wanted, `files` is whole. */
void cutter_advance(struct cutter *cutter);
void cutter_release(struct cutter *cutter);
