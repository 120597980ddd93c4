/* Reads counted strings (see wire_put_bytes) at known places in a file, so that a million inputs
 * or results cost an offset each in memory. Quick when the places are nearly in order. */
#pragma once

#include "core/base/file.h"

/* Zero it, and open `file`. */
struct record_reader {
    struct file file;
    uint64_t start; /* of the window in the file */
    struct buffer window;
};

/* The record is valid until the next call. */
int record_read(struct record_reader *reader, uint64_t offset, struct bytes *record,
                struct error *err) MUST_CHECK;
void record_reader_release(struct record_reader *reader);
