#include "core/base/hash.h"

#include <xxhash.h>
#ifdef HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* the same values, from code chosen for the CPU */
#endif

#include "core/base/memory.h"

uint64_t hash_bytes(struct bytes bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}

struct digest digest_bytes(struct bytes bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (struct digest){hash.low64, hash.high64};
}

struct hasher *hasher_create(void)
{
    XXH3_state_t *state = memory_checked(XXH3_createState());
    XXH3_64bits_reset(state);
    return (struct hasher *)state;
}

void hasher_add(struct hasher *hasher, struct bytes bytes)
{
    XXH3_64bits_update((XXH3_state_t *)hasher, bytes.data, bytes.size);
}

uint64_t hasher_finish(struct hasher *hasher)
{
    uint64_t hash = XXH3_64bits_digest((XXH3_state_t *)hasher);
    XXH3_freeState((XXH3_state_t *)hasher);
    return hash;
}
