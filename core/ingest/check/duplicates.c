#include "core/ingest/check/duplicates.h"

#include <unistd.h>

enum {
    MAX_SET_BYTES = 64 << 20,
    MAX_LEVEL = 3, /* buckets use the hash's high half, and the set its low half */
    MIN_SLOTS = 1 << 12,
    CACHE_BYTES = 1 << 20,
    STOP_CHECK_KEYS = 1 << 16,
};

struct held_key {
    uint64_t ordinal; /* the lowest so far */
    uint32_t size;
    char bytes[];
};

struct slot {
    uint32_t hash;
    uint32_t place; /* 1 + the key's offset in `keys`; 0 for an empty slot */
};

/* The distinct keys of one pass. */
struct key_set {
    struct slot *slots;
    size_t slot_count, count;
    struct buffer keys;
    struct duplicates found; /* first_ordinal holds a place until the pass ends */
};

void duplicates_offer(struct duplicates *duplicates, const struct repeat *repeat)
{
    size_t at = duplicates->shown;
    for (; at > 0 && duplicates->first[at - 1].ordinal > repeat->ordinal; at--)
        if (at < MAX_PLACES)
            duplicates->first[at] = duplicates->first[at - 1];
    if (at < MAX_PLACES)
        duplicates->first[at] = *repeat;
    duplicates->shown = MIN(duplicates->shown + 1, MAX_PLACES);
}

static struct held_key *set_key(const struct key_set *set, uint64_t place)
{
    return (struct held_key *)(set->keys.data + place - 1);
}

static void set_resize(struct key_set *set, size_t slot_count)
{
    struct slot *slots = memory_new_slots(slot_count, sizeof *slots);
    for (size_t i = 0; i < set->slot_count; i++) {
        if (!set->slots[i].place)
            continue;
        size_t at = set->slots[i].hash;
        while (slots[at &= slot_count - 1].place)
            at++;
        slots[at] = set->slots[i];
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
}

static uint32_t set_hold(struct key_set *set, struct key_entry entry)
{
    const size_t align = _Alignof(struct held_key);
    size_t size = (offsetof(struct held_key, bytes) + entry.key.size + align - 1) / align * align;
    struct held_key *held = (struct held_key *)buffer_reserve(&set->keys, size);
    held->ordinal = entry.position;
    held->size = (uint32_t)entry.key.size;
    memcpy(held->bytes, entry.key.data, entry.key.size);
    set->keys.size += size;
    return (uint32_t)(set->keys.size - size + 1);
}

/* Keys come in any order, so of two equal ones the earlier stays and the later is the repeat. */
static void set_note_repeat(struct key_set *set, uint32_t place, uint64_t ordinal)
{
    struct held_key *held = set_key(set, place);
    uint64_t later = MAX(held->ordinal, ordinal);
    held->ordinal = MIN(held->ordinal, ordinal);
    if (set->found.repeats++ < MAX_PLACES || later < set->found.first[MAX_PLACES - 1].ordinal)
        duplicates_offer(&set->found, &(struct repeat){.ordinal = later, .first_ordinal = place});
}

static void set_add(struct key_set *set, struct key_entry entry)
{
    if (set->count * 2 >= set->slot_count)
        set_resize(set, set->slot_count * 2);
    set->found.keys++;
    uint32_t hash = (uint32_t)hash_bytes(entry.key);
    size_t at = hash;
    for (; set->slots[at &= set->slot_count - 1].place; at++) {
        if (set->slots[at].hash != hash)
            continue;
        const struct held_key *held = set_key(set, set->slots[at].place);
        if (bytes_equal((struct bytes){held->bytes, held->size}, entry.key)) {
            set_note_repeat(set, set->slots[at].place, entry.position);
            return;
        }
    }
    set->slots[at] = (struct slot){hash, set_hold(set, entry)};
    set->count++;
}

static void set_report(const struct key_set *set, struct duplicates *found)
{
    found->keys += set->found.keys;
    found->repeats += set->found.repeats;
    for (size_t i = 0; i < set->found.shown; i++) {
        struct repeat repeat = set->found.first[i];
        const struct held_key *held = set_key(set, repeat.first_ordinal);
        repeat.first_ordinal = held->ordinal;
        repeat.key_size = MIN(held->size, sizeof repeat.key);
        memcpy(repeat.key, held->bytes, repeat.key_size);
        duplicates_offer(found, &repeat);
    }
}

/* Yields the keys that count, file after file, with ordinals for positions. */
struct key_stream {
    const struct key_sources *sources;
    const struct task_env *env;
    struct key_reader reader;
    size_t first_span, end_span; /* those of the open file */
    uint64_t yielded;
};

static int stream_open_next(struct key_stream *stream, struct error *err)
{
    const struct key_sources *sources = stream->sources;
    const struct key_span *first = &sources->spans[stream->first_span = stream->end_span];
    while (stream->end_span < sources->span_count &&
           sources->spans[stream->end_span].file == first->file)
        stream->end_span++;
    return key_reader_open(&stream->reader, first->kept ? sources->keep_dir : sources->staging_dir,
                           first->file, err);
}

/* False for the key of a part that was read again, or of an input that is gone. */
static bool stream_place(const struct key_stream *stream, uint64_t *position)
{
    const struct key_span *span = &stream->sources->spans[stream->first_span];
    for (size_t count = stream->end_span - stream->first_span; count > 1; count -= count / 2)
        span += span[count / 2].base < *position ? count / 2 : 0;
    if (*position <= span->base || *position - span->base > span->span)
        return false;
    *position += span->ordinal_base - span->base;
    return true;
}

static int stream_next(struct key_stream *stream, struct key_entry *entry, struct error *err)
{
    if (stream->yielded++ % STOP_CHECK_KEYS == 0)
        TRY(task_check_stop(stream->env, err));
    for (;;) {
        int more = stream->end_span ? key_reader_next(&stream->reader, entry, err) : 0;
        if (more < 0 || (more && stream_place(stream, &entry->position)))
            return more;
        if (!more && stream->end_span == stream->sources->span_count)
            return 0;
        if (!more)
            TRY(stream_open_next(stream, err));
    }
}

/* A sparse table that never grows is quickest, as long as it stays in cache. */
static size_t first_slot_count(const struct key_stream *stream, size_t limit)
{
    struct bucket_range buckets = stream->reader.buckets;
    uint64_t expected = stream->sources->keys / KEY_BUCKETS * (buckets.end - buckets.first);
    size_t count = MIN_SLOTS;
    while (count < expected * 4 && count * sizeof(struct slot) < MIN(limit / 2, CACHE_BYTES))
        count *= 2;
    return count;
}

/* Returns 1, having found nothing, if the distinct keys take more than `limit` bytes. */
static int search_in_memory(struct key_stream stream, size_t limit, struct duplicates *found,
                            struct error *err)
{
    struct key_set set = {0};
    set_resize(&set, first_slot_count(&stream, limit));
    struct key_entry entry;
    int more;
    while ((more = stream_next(&stream, &entry, err)) > 0) {
        set_add(&set, entry);
        if (set.count > 1 && set.keys.size + set.count * 2 * sizeof *set.slots > limit)
            break;
    }
    if (more == 0)
        set_report(&set, found);
    key_reader_release(&stream.reader);
    buffer_release(&set.keys);
    free(set.slots);
    return more;
}

/* Writes the stream's keys to a new file, bucketed by the hash's byte at `level`. */
static int spill(struct key_stream stream, unsigned level, uint64_t *file, struct error *err)
{
    struct key_writer writer = {.folder = stream.sources->staging_dir, .level = level};
    struct key_entry entry;
    int status;
    while ((status = stream_next(&stream, &entry, err)) > 0 &&
           (status = key_writer_add(&writer, entry, err)) == 0)
        continue;
    *file = writer.id;
    if (status == 0)
        status = key_writer_finish(&writer, false, err);
    key_writer_release(&writer);
    key_reader_release(&stream.reader);
    return status;
}

static int search(const struct key_sources *sources, struct bucket_range buckets, unsigned level,
                  const struct task_env *env, struct duplicates *found, struct error *err)
{
    /* The set's arrays double as they grow, and both old and new slots live for a moment. */
    size_t limit = level < MAX_LEVEL ? MIN(env->memory_bytes / 4, MAX_SET_BYTES) : UINT32_MAX / 2;
    struct key_stream stream = {sources, env, .reader.buckets = buckets};
    int status = search_in_memory(stream, limit, found, err);
    if (status <= 0)
        return status;
    if (level == MAX_LEVEL)
        return error_set(err, ERROR_FAILED, "check_unique met too many values with one hash");

    struct key_span whole = {.span = UINT64_MAX};
    struct key_sources finer = {sources->staging_dir, .spans = &whole, .span_count = 1};
    status = spill(stream, level + 1, &whole.file, err);
    for (unsigned i = 0; i < KEY_BUCKETS && status == 0; i++)
        status = search(&finer, (struct bucket_range){i, i + 1}, level + 1, env, found, err);
    char *path = key_file_path(sources->staging_dir, whole.file);
    unlink(path);
    free(path);
    return status;
}

int duplicates_find(const struct key_sources *sources, struct bucket_range buckets,
                    const struct task_env *env, struct duplicates *found, struct error *err)
{
    return search(sources, buckets, 0, env, found, err);
}
