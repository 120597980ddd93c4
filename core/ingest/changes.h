/* What differs between a table's manifest and its present inputs, config and files, and so what a
 * run must read and rebuild. */
#pragma once

#include "core/ingest/ingest.h"
#include "core/ingest/store/store.h"
#include "core/read/listing.h"

enum input_state {
    INPUT_NEW,
    INPUT_CHANGED,
    INPUT_UNCHANGED,
    INPUT_ABSENT, /* cannot be read, and write_mode: append keeps its rows */
    INPUT_DROPPED,
    INPUT_STATE_COUNT
};

const char *input_state_name(enum input_state state);

struct tracked_input {
    struct input_file file;
    enum input_state state;
    const struct manifest_input *was; /* NULL if new */
    struct tracked_input *forerunner; /* an absent input that this new one may have grown from */
    uint64_t fingerprint;
    uint64_t head_fingerprint; /* of as many bytes as it, or its forerunner, had before */
    bool is_read;              /* in this run */
};

struct tracked_output {
    struct stamp stamp;
    uint64_t fingerprint;
    enum { OUTPUT_INTACT, OUTPUT_TOUCHED, OUTPUT_LOST } state;
};

struct changes {
    const struct store *store;
    struct ingest_flags flags;
    struct tracked_input *inputs; /* those that the table will hold, in order; then the dropped */
    size_t held_count, input_count;
    struct tracked_output *outputs; /* one for each of the manifest's */
    struct tree files;              /* the table's folder */
    const char *rebuild_cause;      /* why no file can be kept, to follow "since"; or NULL */
    bool rejects_are_lost;
    struct arena arena;
};

/* Compares sizes and times, and reads no file. Release `changes` whether or not this fails. */
int changes_find(struct changes *changes, const struct store *store, struct input_list listed,
                 struct ingest_flags flags, struct error *err) MUST_CHECK;
void changes_release(struct changes *changes);

/* Whether the table and its manifest can stay exactly as they are. */
bool changes_are_none(const struct changes *changes);
size_t changes_count(const struct changes *changes, enum input_state state);
/* The inputs that the table will hold. The result lives in `arena`. */
struct input_list changes_list_held(const struct changes *changes, struct arena *arena);
/* Puts the inputs in order again after a change of their states. */
void changes_sort(struct changes *changes);

/* Fails if an input has vanished and neither --prune nor write_mode: append says what to do. */
int changes_check_vanished(const struct changes *changes, struct error *err) MUST_CHECK;

/* Adds the partitions that hold rows of changed or dropped inputs, or have lost a file. */
void changes_add_stale_partitions(const struct changes *changes, struct interner *partitions);
