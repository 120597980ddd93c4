/* A frame is one flush: the phase's identity, a hash of the run's id, and entries. */
#include "core/schedule/journal.h"

#include <fcntl.h>

#include "core/base/clock.h"
#include "core/base/interner.h"
#include "core/base/wire.h"
#include "core/schedule/frame_log.h"

/* Syncs are this far apart, or further on a file system so slow that they would take more than
 * this share of the master's time. */
#define SYNC_SECONDS 2.0
#define SYNC_SHARE 0.02

static const struct frame_format format = {"FWJOURN", 1};

/* The offsets of an identity's first and last frames. */
struct extent {
    uint64_t first, last;
};

struct journal {
    struct frame_log log;
    uint64_t run_hash;
    struct interner identities;
    struct extent *extents; /* by the identity's number */
    size_t extent_capacity;

    struct digest identity;
    struct buffer frame;
    uint64_t synced_size; /* 0 before the first sync */
    double next_sync;
};

struct replay {
    const char *path;
    struct digest identity;
    uint64_t run_hash;
    int (*visit)(void *arg, const struct journal_entry *entry, struct error *err);
    void *arg;
};

static struct digest digest_get(struct wire *in)
{
    struct digest digest;
    digest.low = wire_get(in);
    digest.high = wire_get(in);
    return digest;
}

static void digest_put(struct buffer *out, struct digest digest)
{
    wire_put(out, digest.low);
    wire_put(out, digest.high);
}

static int frame_note(void *arg, struct bytes frame, uint64_t offset, struct error *err)
{
    (void)err;
    struct journal *journal = arg;
    struct wire in = wire_open(frame);
    struct digest identity = digest_get(&in);
    uint32_t known = journal->identities.count;
    uint32_t number = interner_add(&journal->identities, digest_view(&identity));
    journal->extents = memory_grow(journal->extents, &journal->extent_capacity, number + 1,
                                   sizeof *journal->extents);
    if (number == known)
        journal->extents[number].first = offset;
    journal->extents[number].last = offset;
    return 0;
}

struct journal *journal_open(const char *path, const char *run_id, struct error *err)
{
    struct journal *journal = memory_new(1, sizeof *journal);
    journal->run_hash = hash_bytes(bytes_of(run_id));
    journal->next_sync = clock_now() + SYNC_SECONDS;
    struct frame_visitor visitor = {journal, frame_note};
    if (frame_log_open(&journal->log, path, O_RDWR | O_CREAT, format, &visitor, err) == 0)
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    frame_log_close(&journal->log);
    interner_release(&journal->identities);
    buffer_release(&journal->frame);
    free(journal->extents);
    free(journal);
}

static int frame_replay(void *arg, struct bytes frame, uint64_t offset, struct error *err)
{
    const struct replay *replay = arg;
    struct wire in = wire_open(frame);
    if (!digest_equal(digest_get(&in), replay->identity))
        return 0;
    bool is_from_this_run = wire_get(&in) == replay->run_hash;
    while (in.rest.size) {
        struct journal_entry entry = {.is_from_this_run = is_from_this_run};
        entry.kind = (enum journal_entry_kind)wire_get(&in);
        entry.task = digest_get(&in);
        entry.offset = offset + FRAME_HEADER_BYTES + frame.size - in.rest.size;
        if (entry.kind == JOURNAL_RESULT)
            entry.result = wire_get_bytes(&in);
        else
            entry.strikes = (unsigned)wire_get(&in);
        TRY(wire_check(&in, replay->path, err));
        TRY(replay->visit(replay->arg, &entry, err));
    }
    return 0;
}

int journal_begin(struct journal *journal, struct digest identity,
                  int (*visit)(void *arg, const struct journal_entry *entry, struct error *err),
                  void *arg, struct error *err)
{
    TRY(journal_flush(journal, err));
    journal->identity = identity;
    uint32_t number = interner_find(&journal->identities, digest_view(&identity));
    if (number == INTERNER_ABSENT)
        return 0;
    struct extent extent = journal->extents[number];
    struct replay replay = {journal->log.file.path, identity, journal->run_hash, visit, arg};
    struct frame_visitor visitor = {&replay, frame_replay};
    return frame_log_visit(&journal->log, extent.first, extent.last, &visitor, err);
}

struct scan {
    int (*visit)(void *arg, struct bytes result, uint64_t offset, struct error *err);
    void *arg;
};

static int entry_scan(void *arg, const struct journal_entry *entry, struct error *err)
{
    const struct scan *scan = arg;
    return entry->kind == JOURNAL_RESULT ? scan->visit(scan->arg, entry->result, entry->offset, err)
                                         : 0;
}

int journal_scan(const char *path, struct digest identity,
                 int (*visit)(void *arg, struct bytes result, uint64_t offset, struct error *err),
                 void *arg, struct error *err)
{
    struct scan scan = {visit, arg};
    struct replay replay = {path, identity, 0, entry_scan, &scan};
    struct frame_visitor visitor = {&replay, frame_replay};
    struct frame_log log;
    TRY(frame_log_open(&log, path, O_RDONLY, format, &visitor, err));
    frame_log_close(&log);
    return 0;
}

void journal_add(struct journal *journal, const struct journal_entry *entry)
{
    struct buffer *frame = &journal->frame;
    if (!frame->size) {
        digest_put(frame, journal->identity);
        wire_put(frame, journal->run_hash);
    }
    wire_put(frame, entry->kind);
    digest_put(frame, entry->task);
    if (entry->kind == JOURNAL_RESULT)
        wire_put_bytes(frame, entry->result);
    else
        wire_put(frame, entry->strikes);
}

static int frame_write(struct journal *journal, struct error *err)
{
    struct bytes frame = buffer_bytes(&journal->frame);
    uint64_t offset = journal->log.size;
    if (!frame.size)
        return 0;
    journal->frame.size = 0;
    TRY(frame_log_append(&journal->log, frame, err));
    return frame_note(journal, frame, offset, err);
}

static int name_sync(const char *path, struct error *err)
{
    char *folder = path_parent(path);
    int result = folder_sync(folder, err);
    free(folder);
    return result;
}

int journal_sync(struct journal *journal, struct error *err)
{
    TRY(frame_write(journal, err));
    if (journal->synced_size == journal->log.size)
        return 0;
    double start = clock_now();
    TRY(file_sync(&journal->log.file, err));
    if (!journal->synced_size)
        TRY(name_sync(journal->log.file.path, err));
    journal->synced_size = journal->log.size;
    double now = clock_now();
    journal->next_sync = now + MAX(SYNC_SECONDS, (now - start) / SYNC_SHARE);
    return 0;
}

int journal_flush(struct journal *journal, struct error *err)
{
    return clock_now() < journal->next_sync ? frame_write(journal, err)
                                            : journal_sync(journal, err);
}
