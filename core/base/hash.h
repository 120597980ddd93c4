/* XXH3. The values are stored, so they must never change. */
#pragma once

#include "core/base/buffer.h"

/* Wide enough to stand for its input. */
struct digest {
    uint64_t low, high;
};

uint64_t hash_bytes(struct bytes bytes);
struct digest digest_bytes(struct bytes bytes);

/* Gives hash_bytes of all that was added. hasher_finish frees the hasher. */
struct hasher;
struct hasher *hasher_create(void);
void hasher_add(struct hasher *hasher, struct bytes bytes);
uint64_t hasher_finish(struct hasher *hasher);

/* As a key in memory; the byte order is the machine's. */
static inline struct bytes digest_view(const struct digest *digest)
{
    return (struct bytes){(const char *)digest, sizeof *digest};
}

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}
