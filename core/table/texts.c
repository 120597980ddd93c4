#include "core/table/texts.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/word.h"

enum {
    SHORT_TEXT_BYTES = 15, /* a string this short is its own key */
    FIRST_SLOT_COUNT = 64,
    SLOTS_PER_KEY = 4, /* at least, since every collision costs a branch */
    CHUNK_ROWS = 256,
    FIRST_JUDGED_COUNT = 1024,
    MOST_SHARED_COUNT = 60000,
    MOST_SHARED_BYTES = 2 << 20,
};

/* A short string, or a long one's hash. The last byte is the size plus one, or all ones. */
struct text_key {
    uint64_t head, tail;
};

ALWAYS_INLINE struct text_key key_of(const char *text, uint32_t size)
{
    if (size > SHORT_TEXT_BYTES)
        return (struct text_key){hash_bytes((struct bytes){text, size}), size | 0xffULL << 56};
    return (struct text_key){word_load(text) & word_mask(size),
                             (word_load(text + 8) & word_mask((long)size - 8)) |
                                 (uint64_t)(size + 1) << 56};
}

ALWAYS_INLINE bool key_is_long(struct text_key key)
{
    return key.tail >> 63;
}

ALWAYS_INLINE uint32_t key_hash(struct text_key key)
{
    uint64_t mixed = key.head * 0x9e3779b97f4a7c15 + key.tail * 0xc2b2ae3d27d4eb4f;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32);
}

ALWAYS_INLINE uint64_t keys_differ(struct text_key a, struct text_key b)
{
    return (a.head ^ b.head) | (a.tail ^ b.tail);
}

static void resize_slots(struct texts *texts, uint32_t slot_count)
{
    free(texts->slots);
    uint32_t *slots = texts->slots = memory_new_slots(slot_count, sizeof *slots);
    texts->slot_count = slot_count;
    texts->keys = memory_resize(texts->keys, slot_count / SLOTS_PER_KEY + 1, sizeof *texts->keys);
    texts->keys[0] = (struct text_key){0};
    for (uint32_t i = 1; i <= texts->count; i++) {
        uint32_t at = key_hash(texts->keys[i]) & (slot_count - 1);
        while (slots[at])
            at = (at + 1) & (slot_count - 1);
        slots[at] = i;
    }
}

ALWAYS_INLINE void reserve(struct texts *texts, size_t strings, size_t bytes)
{
    size_t needed = texts->count + strings + 1;
    if (needed > texts->offset_capacity) {
        texts->offsets =
            memory_grow(texts->offsets, &texts->offset_capacity, needed, sizeof *texts->offsets);
        texts->offsets[0] = 0;
    }
    buffer_reserve(&texts->bytes, bytes + TEXT_PADDING);
}

/* Copies whole blocks, running into the padding on both sides. */
ALWAYS_INLINE void copy_padded(char *to, const char *from, size_t size)
{
    size_t done = 0;
    do {
        memcpy(to + done, from + done, TEXT_PADDING);
        done += TEXT_PADDING;
    } while (done < size);
}

/* Makes sure that `extra` more strings fit the table. */
static void reserve_slots(struct texts *texts, size_t extra)
{
    uint32_t slot_count = MAX(texts->slot_count, FIRST_SLOT_COUNT);
    while (texts->count + extra > slot_count / SLOTS_PER_KEY)
        slot_count *= texts->count < FIRST_JUDGED_COUNT ? 8 : 2;
    if (slot_count != texts->slot_count)
        resize_slots(texts, slot_count);
}

/* There is room for the string, which is padded. */
ALWAYS_INLINE uint32_t share(struct texts *texts, struct bytes text, struct text_key key,
                             uint32_t hash)
{
    uint32_t mask = texts->slot_count - 1, at = hash & mask;
    for (uint32_t found; (found = texts->slots[at]); at = (at + 1) & mask) {
        if (!keys_differ(texts->keys[found], key) &&
            (!key_is_long(key) ||
             memcmp(texts_at(texts, found - 1).data, text.data, text.size) == 0))
            return found - 1;
    }
    copy_padded(texts->bytes.data + texts->bytes.size, text.data, text.size);
    texts->bytes.size += text.size;
    uint32_t next = ++texts->count;
    texts->offsets[next] = (uint32_t)texts->bytes.size;
    texts->keys[next] = key;
    texts->slots[at] = next;
    return next - 1;
}

/* Judges each time the strings have doubled, by how often the latest lookups found theirs: with n
 * strings known, that is n in the number of all there are. Sharing stops when all would be too many
 * for a dictionary to pay in one batch. */
static bool keep_sharing(struct texts *texts)
{
    if (!texts->unshared && texts->count >= 2 * MAX(texts->judged_count, FIRST_JUDGED_COUNT)) {
        size_t lookups = texts->lookups - texts->judged_lookups;
        size_t repeats = lookups - (texts->count - texts->judged_count);
        size_t most_strings =
            MIN(MOST_SHARED_COUNT, MOST_SHARED_BYTES / (texts->bytes.size / texts->count + 1));
        if (texts->expected)
            most_strings = MIN(most_strings, texts->expected);
        texts->unshared =
            repeats * most_strings < lookups * (texts->count + texts->judged_count) / 2 &&
            repeats < 4 * (lookups - repeats);
        texts->judged_count = texts->count;
        texts->judged_lookups = texts->lookups;
    }
    return !texts->unshared;
}

static void append_cells(struct texts *texts, const char *text, const struct cell *cells,
                         size_t count, uint32_t *codes)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += cells[i].size;
    reserve(texts, count, bytes);
    char *heap = texts->bytes.data;
    uint32_t *offsets = texts->offsets;
    uint32_t used = (uint32_t)texts->bytes.size;
    uint32_t code = texts->count;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = cells[i];
        copy_padded(heap + used, text + cell.start, cell.size);
        used += cell.size;
        codes[i] = code++;
        offsets[code] = used;
    }
    texts->bytes.size = used;
    texts->count = code;
}

/* Most strings are short and in their first slot. Finding those takes no branch, and each step is
 * done for all before the next, so that many reads from memory are under way at once. The others
 * then take the long way, in order. */
static void share_cells(struct texts *texts, const char *text, const struct cell *cells,
                        size_t count, uint32_t *codes)
{
    reserve_slots(texts, count);
    size_t bytes = 0;
    struct text_key keys[CHUNK_ROWS];
    uint32_t hashes[CHUNK_ROWS];
    const struct text_key *known = texts->keys;
    const uint32_t *slots = texts->slots;
    uint32_t mask = texts->slot_count - 1;
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(text + cells[i].start, cells[i].size);
        hashes[i] = key_hash(keys[i]);
        bytes += cells[i].size;
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    uint64_t missed[CHUNK_ROWS / 64];
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        for (size_t i = MIN(first + 64, count); i-- > first;) {
            uint32_t found = slots[hashes[i] & mask];
            codes[i] = found - 1;
            bits = 2 * bits + ((keys_differ(known[found], keys[i]) | key_is_long(keys[i])) != 0);
        }
        missed[first / 64] = bits;
    }
    reserve(texts, count, bytes);
    struct texts local = *texts; /* which no store below can alias */
    for (size_t first = 0; first < count; first += 64) {
        for (uint64_t bits = missed[first / 64]; bits; bits &= bits - 1) {
            size_t i = first + (size_t)__builtin_ctzll(bits);
            codes[i] = share(&local, (struct bytes){text + cells[i].start, cells[i].size}, keys[i],
                             hashes[i]);
        }
    }
    *texts = local;
    texts->lookups += count;
}

static void add_valid_cells(struct texts *texts, const char *text, const struct cell *cells,
                            size_t count, uint32_t *codes)
{
    (keep_sharing(texts) ? share_cells : append_cells)(texts, text, cells, count, codes);
}

static void add_chunk(struct texts *texts, const char *text, const struct cell *cells,
                      const uint8_t *valid, size_t size, uint32_t *codes)
{
    if (!valid || !memchr(valid, 0, size)) {
        add_valid_cells(texts, text, cells, size, codes);
        return;
    }
    /* Closing the gaps first keeps scattered nulls from costing a branch each. */
    struct cell kept[CHUNK_ROWS];
    uint32_t kept_codes[CHUNK_ROWS];
    uint8_t rows[CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        rows[count] = (uint8_t)i;
        count += valid[i] != 0;
    }
    for (size_t i = 0; i < count; i++)
        kept[i] = cells[rows[i]];
    if (count)
        add_valid_cells(texts, text, kept, count, kept_codes);
    memset(codes, 0, size * sizeof *codes);
    for (size_t i = 0; i < count; i++)
        codes[rows[i]] = kept_codes[i];
}

void texts_add_cells(struct texts *texts, const char *text, const struct cell *cells,
                     const uint8_t *valid, size_t count, uint32_t *codes)
{
    for (size_t at = 0; at < count; at += CHUNK_ROWS)
        add_chunk(texts, text, cells + at, valid ? valid + at : NULL, MIN(count - at, CHUNK_ROWS),
                  codes + at);
}

uint32_t texts_add(struct texts *texts, struct bytes text)
{
    char room[256];
    size_t padded_size = text.size + TEXT_PADDING;
    char *padded = padded_size <= sizeof room ? room : memory_resize(NULL, padded_size, 1);
    if (text.size)
        memcpy(padded, text.data, text.size);
    memset(padded + text.size, 0, TEXT_PADDING);
    uint32_t code = 0;
    add_chunk(texts, padded, &(struct cell){0, (uint32_t)text.size}, NULL, 1, &code);
    if (padded != room)
        free(padded);
    return code;
}

void texts_clear(struct texts *texts)
{
    /* A table far bigger than its use would make clearing cost more than filling. */
    if (texts->slot_count / 16 > texts->count + CHUNK_ROWS) {
        free(texts->slots);
        texts->slots = NULL;
        texts->slot_count = 0;
    } else if (texts->lookups && texts->slots) {
        memset(texts->slots, 0, texts->slot_count * sizeof *texts->slots);
    }
    texts->count = 0;
    texts->bytes.size = 0;
    texts->lookups = texts->judged_lookups = texts->judged_count = 0;
    texts->expected = 0;
    texts->unshared = false;
}

void texts_release(struct texts *texts)
{
    free(texts->offsets);
    free(texts->keys);
    free(texts->slots);
    buffer_release(&texts->bytes);
    *texts = (struct texts){0};
}
