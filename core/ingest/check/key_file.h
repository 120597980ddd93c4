/* The values of a check_unique column, on disk. A key file is a series of runs; a run sorts a few
 * MiB of keys into buckets by their hashes, so equal keys meet in one bucket of every run of every
 * file, and a bucket can be read alone. */
#pragma once

#include "core/base/file.h"
#include "core/base/hash.h"

enum { KEY_BUCKETS = 256 };

/* Positions lie below 2^48. */
struct key_entry {
    struct bytes key;
    uint64_t position;
};

/* Set `folder` and `level`, and zero the rest. */
struct key_writer {
    const char *folder;
    unsigned level; /* which byte of the hash, from the highest, picks the bucket */
    uint64_t id;    /* of the file being written; 0 before its first key */
    uint64_t bytes; /* of all keys ever added */

    uint64_t flushed;
    struct file file;
    struct buffer buckets[KEY_BUCKETS];
};

/* The caller frees it. */
char *key_file_path(const char *folder, uint64_t id);
/* The id in a key file's name, or 0 for any other name. */
uint64_t key_file_id(const char *name);

int key_writer_add(struct key_writer *writer, struct key_entry entry, struct error *err) MUST_CHECK;
/* Completes the file, if any key was added. The next key starts a new one. */
int key_writer_finish(struct key_writer *writer, bool sync, struct error *err) MUST_CHECK;
void key_writer_release(struct key_writer *writer);

/* The keys of buckets [first, end). */
struct bucket_range {
    unsigned first, end;
};

/* Set `buckets`, and zero the rest. */
struct key_reader {
    struct bucket_range buckets;
    struct file file;
    uint64_t next_run;
    struct buffer run;
    size_t at;
};

/* Starts on a file. One that is missing or fails its checksums gives ERROR_DAMAGED. */
int key_reader_open(struct key_reader *reader, const char *folder, uint64_t id,
                    struct error *err) MUST_CHECK;
/* Returns 1 with an entry that lasts until the next call, or 0 at the file's end. */
int key_reader_next(struct key_reader *reader, struct key_entry *entry,
                    struct error *err) MUST_CHECK;
void key_reader_release(struct key_reader *reader);
