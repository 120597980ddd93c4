/* One input file, as a series of members that each give plain bytes. An archive's members are
 * those that the table picks; any other file, compressed or not, is its own one member. */
#pragma once

#include "core/read/file_name.h"
#include "core/read/listing.h"

struct source;
struct file;

struct member {
    const char *name;         /* inside the archive, else NULL; valid until the next source_next */
    uint64_t size;            /* of the plain bytes; an estimate where the file does not say */
    bool splittable;          /* a reader can start at any byte */
    enum input_format format; /* never INPUT_BY_EXTENSION */
};

/* Borrows both arguments. Fails if the file is no longer as it was listed. */
struct source *source_open(const struct table_config *table, const struct input_file *file,
                           struct error *err);
void source_destroy(struct source *source);

/* Moves to the next member, reading no more than it must. Returns 1, or 0 at the end. */
int source_next(struct source *source, struct member *member, struct error *err) MUST_CHECK;
const struct member *source_member(const struct source *source);
/* As it was listed. */
const char *source_path(const struct source *source);
/* The file itself, as it lies on disk. */
const struct file *source_file(const struct source *source);
/* From now on, has another thread unpack the member, if it is big enough to gain by that. It may be
 * called once for each member, and rules out source_position. */
void source_read_ahead(struct source *source);
/* Reads on in the current member: at least one byte, or 0 at its end. Corrupt or truncated input
 * is ERROR_DATA, with no place in the message. */
ssize_t source_read(struct source *source, void *data, size_t size, struct error *err) MUST_CHECK;
/* Moves within a splittable member, and does nothing in any other. */
void source_seek(struct source *source, uint64_t offset);
/* How far into the file on disk the reading has come. */
uint64_t source_position(const struct source *source);
/* Whether passing over a member costs as much as reading it, as in a compressed tar. */
bool source_is_solid(const struct source *source);
/* Fails if the file changed after it was listed. Call it when done reading. */
int source_check_unchanged(const struct source *source, struct error *err) MUST_CHECK;
