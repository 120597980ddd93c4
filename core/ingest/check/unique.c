#include "core/ingest/check/unique.h"

#include "core/ingest/check/verdict.h"

/* A task's keys should fit in a core's cache. */
enum { TASK_KEY_BYTES = 128 << 10 };

struct unique_worker {
    const struct task_env *env;
    struct key_sources sources;
    struct key_span *spans;
    size_t task_count;
};

static void context_put(struct buffer *out, const struct key_comparison *comparison,
                        size_t task_count)
{
    wire_put(out, task_count);
    wire_put(out, comparison->keys);
    wire_put_string(out, comparison->staging_dir);
    wire_put_string(out, comparison->keep_dir);
    wire_put(out, comparison->span_count);
    for (size_t i = 0; i < comparison->span_count; i++) {
        const struct key_span *span = &comparison->spans[i];
        wire_put(out, span->file);
        wire_put(out, span->base);
        wire_put(out, span->span);
        wire_put(out, span->ordinal_base);
        wire_put(out, span->kept);
    }
}

static void unique_close(void *state)
{
    struct unique_worker *worker = state;
    free(worker->spans);
    free(worker);
}

static void *unique_open(struct bytes context, const struct task_env *env, struct error *err)
{
    struct unique_worker *worker = memory_new(1, sizeof *worker);
    struct wire in = wire_open(context);
    worker->env = env;
    worker->task_count = wire_get(&in);
    worker->sources.keys = wire_get(&in);
    worker->sources.staging_dir = wire_get_string(&in);
    worker->sources.keep_dir = wire_get_string(&in);
    worker->sources.span_count = wire_get_count(&in);
    worker->sources.spans = worker->spans =
        memory_new(worker->sources.span_count, sizeof *worker->spans);
    for (size_t i = 0; i < worker->sources.span_count; i++) {
        struct key_span *span = &worker->spans[i];
        span->file = wire_get(&in);
        span->base = wire_get(&in);
        span->span = wire_get(&in);
        span->ordinal_base = wire_get(&in);
        span->kept = wire_get(&in);
    }
    if (wire_check(&in, "the list of key files", err) == 0)
        return worker;
    unique_close(worker);
    return NULL;
}

static int unique_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    const struct unique_worker *worker = state;
    struct wire in = wire_open(task);
    uint64_t index = wire_get(&in);
    struct bucket_range buckets = {(unsigned)(index * KEY_BUCKETS / worker->task_count),
                                   (unsigned)((index + 1) * KEY_BUCKETS / worker->task_count)};
    struct duplicates found = {0};
    TRY(duplicates_find(&worker->sources, buckets, worker->env, &found, err));
    wire_put(result, found.keys);
    wire_put(result, found.repeats);
    for (size_t i = 0; i < found.shown; i++) {
        wire_put(result, found.first[i].ordinal);
        wire_put(result, found.first[i].first_ordinal);
        wire_put_bytes(result, (struct bytes){found.first[i].key, found.first[i].key_size});
    }
    return 0;
}

const struct task_kind unique_task_kind = {"unique", unique_open, unique_run, unique_close};

static void unique_describe(void *arg, size_t index, struct buffer *task)
{
    (void)arg;
    wire_put(task, index);
}

static int unique_commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    (void)index;
    struct duplicates *found = arg;
    struct wire in = wire_open(result);
    found->keys += wire_get(&in);
    found->repeats += wire_get(&in);
    while (in.rest.size && !in.broken) {
        struct repeat repeat = {.ordinal = wire_get(&in)};
        repeat.first_ordinal = wire_get(&in);
        struct bytes key = wire_get_bytes(&in);
        repeat.key_size = MIN(key.size, sizeof repeat.key);
        memcpy(repeat.key, key.data, repeat.key_size);
        duplicates_offer(found, &repeat);
    }
    return wire_check(&in, "a result of check_unique", err);
}

static int span_compare(const void *left, const void *right)
{
    const struct key_span *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->base > b->base) - (a->base < b->base);
}

int unique_compare(struct pool *pool, const struct key_comparison *comparison,
                   struct duplicates *found, struct error *err)
{
    *found = (struct duplicates){0};
    if (!comparison->span_count)
        return 0;
    qsort(comparison->spans, comparison->span_count, sizeof *comparison->spans, span_compare);
    size_t task_count = MIN(comparison->bytes / TASK_KEY_BYTES + 1, KEY_BUCKETS);
    struct buffer context = {0};
    context_put(&context, comparison, task_count);
    struct phase phase = {
        .label = comparison->label,
        .kind = &unique_task_kind,
        .context = buffer_bytes(&context),
        .task_count = task_count,
        .identity = digest_bytes(buffer_bytes(&context)),
        .arg = found,
        .describe = unique_describe,
        .commit = unique_commit,
    };
    int status = pool_run(pool, &phase, err);
    buffer_release(&context);
    if (status == 0 && found->keys != comparison->keys) {
        error_set(err, ERROR_DAMAGED, "%s: the key files are incomplete", comparison->label);
        return error_hint(err, "run again with --force");
    }
    return status;
}
