/* The strings of a text column, each with a code. While strings repeat, equal ones share a code,
 * so that later steps work once per string and not once per row. A zeroed one is ready for use. */
#pragma once

#include "core/base/buffer.h"

/* This many bytes are readable after every string given to or held by a struct texts. */
enum { TEXT_PADDING = 32 };

struct texts {
    uint32_t count;
    uint32_t *offsets; /* string i is bytes.data[offsets[i]] up to offsets[i + 1] */
    struct buffer bytes;
    bool unshared;   /* sharing did not pay, so equal strings may now have different codes */
    size_t expected; /* how many strings will be added, repeats included; 0 if that is unknown */

    size_t offset_capacity;
    struct text_key *keys; /* by code plus one, while strings are shared */
    uint32_t *slots;       /* a hash table of positions in `keys`; 0 is empty */
    uint32_t slot_count;
    size_t lookups, judged_lookups;
    uint32_t judged_count;
};

static inline struct bytes texts_at(const struct texts *texts, uint32_t code)
{
    uint32_t start = texts->offsets[code];
    return (struct bytes){texts->bytes.data + start, texts->offsets[code + 1] - start};
}

/* A string inside a block of text. */
struct cell {
    uint32_t start;
    uint32_t size;
};

/* Adds the cells of `text` that have valid[i] set (all, if `valid` is NULL), and stores their
 * codes; the others get code 0. */
void texts_add_cells(struct texts *texts, const char *text, const struct cell *cells,
                     const uint8_t *valid, size_t count, uint32_t *codes);
/* Adds one string, which needs no padding. */
uint32_t texts_add(struct texts *texts, struct bytes text);
/* Forgets every string and keeps the memory. What follows acts as on a new struct texts. */
void texts_clear(struct texts *texts);
void texts_release(struct texts *texts);
