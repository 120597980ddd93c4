/* XXH3. The values are stored, so they must never change. */
#pragma once

#include "core/base/buffer.h"

/* Wide enough to stand for its input. */
struct digest {
    uint64_t low, high;
};

uint64_t hash_bytes(struct bytes bytes);
struct digest digest_bytes(struct bytes bytes);

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}
