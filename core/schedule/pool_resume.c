#include "core/base/interner.h"
#include "core/schedule/pool_state.h"

struct replay {
    struct phase_run *run;
    /* For a phase that identifies its tasks, and only once the journal has something for it. */
    struct interner keys;
    size_t *indexes; /* by the key's number */
};

static struct digest task_key(const struct phase *phase, size_t index)
{
    return phase->identify ? phase->identify(phase->arg, index) : (struct digest){index, 0};
}

static void keys_gather(struct replay *replay)
{
    const struct phase *phase = replay->run->phase;
    replay->indexes = memory_new(phase->task_count, sizeof *replay->indexes);
    for (size_t i = 0; i < phase->task_count; i++) {
        struct digest key = task_key(phase, i);
        replay->indexes[interner_add(&replay->keys, digest_view(&key))] = i;
    }
}

/* Out of range if the phase no longer has such a task. */
static size_t task_index(struct replay *replay, struct digest key)
{
    if (!replay->run->phase->identify)
        return key.high ? SIZE_MAX : key.low;
    if (!replay->indexes)
        keys_gather(replay);
    uint32_t number = interner_find(&replay->keys, digest_view(&key));
    return number == INTERNER_ABSENT ? SIZE_MAX : replay->indexes[number];
}

static int entry_replay(void *arg, const struct journal_entry *entry, struct error *err)
{
    struct replay *replay = arg;
    struct pool *pool = replay->run->pool;
    size_t index = task_index(replay, entry->task);
    if (index >= replay->run->phase->task_count)
        return 0;
    if (entry->kind == JOURNAL_STRIKES) {
        /* Earlier runs may have been killed by their user, so they cannot convict a task. */
        unsigned most = entry->is_from_this_run ? STRIKES_TO_BLAME : STRIKES_TO_ISOLATE;
        scheduler_set_strikes(pool->scheduler, index, MIN(entry->strikes, most));
        return 0;
    }
    bool has_failed = phase_result_has_failed(replay->run->phase, entry->result);
    if (has_failed && !entry->is_from_this_run) {
        scheduler_set_strikes(pool->scheduler, index, 0);
        return 0;
    }
    if (!scheduler_restore(pool->scheduler, index))
        return 0;
    pool->status.tasks.reused += !has_failed;
    return phase_commit(replay->run, index, entry->result, err);
}

int phase_replay(struct phase_run *run, struct error *err)
{
    if (!run->journal)
        return 0;
    struct replay replay = {.run = run};
    int result = journal_begin(run->journal, run->phase->identity, entry_replay, &replay, err);
    interner_release(&replay.keys);
    free(replay.indexes);
    return result;
}

void phase_note_result(struct phase_run *run, size_t index, struct bytes result)
{
    if (!run->journal)
        return;
    struct journal_entry entry = {JOURNAL_RESULT, task_key(run->phase, index), .result = result};
    journal_add(run->journal, &entry);
    run->pool->status.tasks_saved++;
}

void phase_note_strikes(struct phase_run *run, size_t index, unsigned strikes)
{
    if (!run->journal)
        return;
    struct journal_entry entry = {JOURNAL_STRIKES, task_key(run->phase, index), .strikes = strikes};
    journal_add(run->journal, &entry);
}

void phase_save(struct phase_run *run, bool must_sync)
{
    struct error failure;
    if (!run->journal || (must_sync ? journal_sync : journal_flush)(run->journal, &failure) == 0)
        return;
    run->journal = NULL;
    phase_fail(run, 0, &failure);
}
