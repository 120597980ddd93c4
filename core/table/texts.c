#include "core/table/texts.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/table/word.h"

enum {
    SHORT_TEXT_BYTES = 16, /* a string this short is its own key */
    FIRST_SLOT_COUNT = 32,
    SPARSE_SLOT_COUNT = 2048, /* up to here a table is kept sparse, since a miss costs a branch */
    CHUNK_ROWS = 256,
    FIRST_JUDGED_COUNT = 1024,
    MOST_SHARED_COUNT = 60000,
    MOST_SHARED_BYTES = 2 << 20,
};

struct text_slot {
    uint64_t head, tail; /* a short string, or a long one's hash */
    uint32_t size_plus_one;
    uint32_t code;
};

ALWAYS_INLINE uint32_t slot_hash(const struct text_slot *key)
{
    uint64_t mixed = key->head * 0x9e3779b97f4a7c15 + key->tail * 0xc2b2ae3d27d4eb4f;
    return (uint32_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32);
}

static void resize_slots(struct texts *texts, uint32_t slot_count)
{
    struct text_slot *slots = memory_new(slot_count, sizeof *slots);
    for (uint32_t i = 0; texts->slots && i < texts->slot_count; i++) {
        if (!texts->slots[i].size_plus_one)
            continue;
        uint32_t at = slot_hash(&texts->slots[i]) & (slot_count - 1);
        while (slots[at].size_plus_one)
            at = (at + 1) & (slot_count - 1);
        slots[at] = texts->slots[i];
    }
    free(texts->slots);
    texts->slots = slots;
    texts->slot_count = slot_count;
}

static void reserve(struct texts *texts, size_t strings, size_t bytes)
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

static uint32_t append(struct texts *texts, const char *text, uint32_t size)
{
    reserve(texts, 1, size);
    memcpy(texts->bytes.data + texts->bytes.size, text, size);
    texts->bytes.size += size;
    texts->offsets[texts->count + 1] = (uint32_t)texts->bytes.size;
    return texts->count++;
}

static uint32_t insert(struct texts *texts, struct text_slot *slot, struct text_slot key,
                       const char *text)
{
    key.code = append(texts, text, key.size_plus_one - 1);
    *slot = key;
    if (texts->count * (texts->slot_count < SPARSE_SLOT_COUNT ? 8 : 2) > texts->slot_count)
        resize_slots(texts, texts->slot_count * 4);
    return key.code;
}

/* Until it is inserted, a key's code is its hash. */
ALWAYS_INLINE struct text_slot key_of(const char *text, uint32_t size)
{
    struct text_slot key = {.size_plus_one = size + 1};
    if (size <= SHORT_TEXT_BYTES) {
        key.head = word_load(text) & word_mask(size);
        key.tail = word_load(text + 8) & word_mask((long)size - 8);
    } else {
        key.head = hash_bytes((struct bytes){text, size});
    }
    key.code = slot_hash(&key);
    return key;
}

ALWAYS_INLINE uint32_t share(struct texts *texts, const char *text, struct text_slot key)
{
    uint32_t size = key.size_plus_one - 1;
    uint32_t mask = texts->slot_count - 1;
    for (uint32_t at = key.code & mask;; at = (at + 1) & mask) {
        struct text_slot *slot = &texts->slots[at];
        uint64_t differs = (slot->head ^ key.head) | (slot->tail ^ key.tail) |
                           (slot->size_plus_one ^ key.size_plus_one);
        if (!differs &&
            (size <= SHORT_TEXT_BYTES || memcmp(texts_at(texts, slot->code).data, text, size) == 0))
            return slot->code;
        if (!slot->size_plus_one)
            return insert(texts, slot, key, text);
    }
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
        texts->unshared =
            repeats * most_strings < lookups * (texts->count + texts->judged_count) / 2 &&
            repeats < 4 * (lookups - repeats);
        texts->judged_count = texts->count;
        texts->judged_lookups = texts->lookups;
    }
    if (!texts->unshared && !texts->slots)
        resize_slots(texts, FIRST_SLOT_COUNT);
    return !texts->unshared;
}

static void append_cells(struct texts *texts, const char *text, const struct cell *cells,
                         const uint16_t *rows, size_t count, uint32_t *codes)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += cells[rows[i]].size;
    reserve(texts, count, bytes);
    char *heap = texts->bytes.data;
    uint32_t *offsets = texts->offsets;
    uint32_t used = (uint32_t)texts->bytes.size;
    uint32_t code = texts->count;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = cells[rows[i]];
        copy_padded(heap + used, text + cell.start, cell.size);
        used += cell.size;
        codes[rows[i]] = code++;
        offsets[code] = used;
    }
    texts->bytes.size = used;
    texts->count = code;
}

static void add_chunk(struct texts *texts, const char *text, const struct cell *cells,
                      const uint8_t *valid, size_t size, uint32_t *codes)
{
    /* Listing the valid rows first keeps scattered nulls from costing a branch each. */
    uint16_t rows[CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        rows[count] = (uint16_t)i;
        count += !valid || valid[i];
    }
    if (count < size)
        memset(codes, 0, size * sizeof *codes);
    if (!keep_sharing(texts)) {
        append_cells(texts, text, cells, rows, count, codes);
        return;
    }
    /* All keys first, so that the slots are on their way from memory before any is needed. */
    struct text_slot keys[CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(text + cells[rows[i]].start, cells[rows[i]].size);
        __builtin_prefetch(&texts->slots[keys[i].code & (texts->slot_count - 1)]);
    }
    for (size_t i = 0; i < count; i++)
        codes[rows[i]] = share(texts, text + cells[rows[i]].start, keys[i]);
    texts->lookups += count;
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
    char padded[SHORT_TEXT_BYTES] = {0};
    if (text.size < sizeof padded) {
        if (text.size)
            memcpy(padded, text.data, text.size);
        text.data = padded;
    }
    if (!keep_sharing(texts))
        return append(texts, text.data, (uint32_t)text.size);
    texts->lookups++;
    return share(texts, text.data, key_of(text.data, (uint32_t)text.size));
}

void texts_clear(struct texts *texts)
{
    /* A table far bigger than its use would make clearing cost more than filling. */
    if (texts->slot_count > SPARSE_SLOT_COUNT && texts->slot_count / 16 > texts->lookups) {
        free(texts->slots);
        texts->slots = NULL;
        texts->slot_count = 0;
    } else if (texts->lookups) {
        memset(texts->slots, 0, texts->slot_count * sizeof *texts->slots);
    }
    texts->count = 0;
    texts->bytes.size = 0;
    texts->lookups = texts->judged_lookups = texts->judged_count = 0;
    texts->unshared = false;
}

void texts_release(struct texts *texts)
{
    free(texts->offsets);
    free(texts->slots);
    buffer_release(&texts->bytes);
    *texts = (struct texts){0};
}
