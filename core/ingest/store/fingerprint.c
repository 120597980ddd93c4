#include "core/ingest/store/fingerprint.h"

#include <fcntl.h>
#include <xxhash.h>

#include "core/base/file.h"
#include "core/base/wire.h"

enum { BLOCK_SIZE = 1 << 20 };

struct hasher {
    const struct task_env *env;
    XXH3_state_t *state;
    char block[BLOCK_SIZE];
};

static void hasher_close(void *state)
{
    struct hasher *hasher = state;
    XXH3_freeState(hasher->state);
    free(hasher);
}

static void *hasher_open(struct bytes context, const struct task_env *env, struct error *err)
{
    (void)context;
    struct hasher *hasher = memory_new(1, sizeof *hasher);
    hasher->env = env;
    hasher->state = XXH3_createState();
    if (hasher->state)
        return hasher;
    error_system(err, "cannot start a hash");
    hasher_close(hasher);
    return NULL;
}

/* Adds a range of the file, and appends the fingerprint so far. */
static int hash_range(struct hasher *hasher, const struct file *file, uint64_t at, uint64_t end,
                      struct buffer *result, struct error *err)
{
    while (at < end) {
        TRY(task_check_stop(hasher->env, err));
        ssize_t got = file_read_at(file, hasher->block, MIN(end - at, BLOCK_SIZE), at, err);
        if (got <= 0)
            return got ? -1
                       : error_set(err, ERROR_FAILED, "%s changed while it was read", file->path);
        XXH3_64bits_update(hasher->state, hasher->block, (size_t)got);
        at += (uint64_t)got;
    }
    wire_put(result, XXH3_64bits_digest(hasher->state) | 1);
    return 0;
}

static int hasher_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    struct hasher *hasher = state;
    struct wire in = wire_open(task);
    const char *path = wire_get_string(&in);
    uint64_t head_size = wire_get(&in);
    uint64_t size = wire_get(&in);
    TRY(wire_check(&in, "a task", err));
    struct file file;
    TRY(file_open(&file, path, O_RDONLY, err));
    XXH3_64bits_reset(hasher->state);
    int status = hash_range(hasher, &file, 0, head_size, result, err);
    if (status == 0)
        status = hash_range(hasher, &file, head_size, size, result, err);
    file_close(&file);
    return status;
}

const struct task_kind fingerprint_task_kind = {"fingerprint", hasher_open, hasher_run,
                                                hasher_close};

static void name(void *arg, size_t index, struct buffer *out)
{
    const struct fingerprint_request *request = (const struct fingerprint_request *)arg + index;
    if (request->folder)
        buffer_format(out, "%s/", request->folder);
    buffer_format(out, "%s", request->path);
}

static void describe(void *arg, size_t index, struct buffer *task)
{
    const struct fingerprint_request *request = (const struct fingerprint_request *)arg + index;
    struct buffer path = {0};
    name(arg, index, &path);
    wire_put_string(task, buffer_string(&path));
    wire_put(task, MIN(request->head_size, request->stamp.size));
    wire_put(task, request->stamp.size);
    buffer_release(&path);
}

static struct digest identify(void *arg, size_t index)
{
    const struct fingerprint_request *request = (const struct fingerprint_request *)arg + index;
    struct buffer bytes = {0};
    describe(arg, index, &bytes);
    wire_put_signed(&bytes, request->stamp.modified_ns);
    wire_put_signed(&bytes, request->changed_ns);
    struct digest identity = digest_bytes(buffer_bytes(&bytes));
    buffer_release(&bytes);
    return identity;
}

static int commit(void *arg, size_t index, struct bytes result, struct error *err)
{
    const struct fingerprint_request *request = (const struct fingerprint_request *)arg + index;
    struct wire in = wire_open(result);
    uint64_t head = wire_get(&in);
    if (request->head)
        *request->head = head;
    *request->whole = wire_get(&in);
    return wire_check(&in, "a fingerprint", err);
}

static uint64_t weight(void *arg, size_t index)
{
    return ((const struct fingerprint_request *)arg)[index].stamp.size;
}

void fingerprint_add(struct fingerprint_batch *batch, struct fingerprint_request request)
{
    batch->requests =
        memory_grow(batch->requests, &batch->capacity, batch->count + 1, sizeof request);
    batch->requests[batch->count++] = request;
}

int fingerprint_run(struct fingerprint_batch *batch, struct pool *pool, const char *table_name,
                    struct error *err)
{
    char *label = string_format("%s: fingerprint", table_name);
    struct phase phase = {
        .label = label,
        .kind = &fingerprint_task_kind,
        .task_count = batch->count,
        .identity = digest_bytes(bytes_of(fingerprint_task_kind.name)),
        .identify = identify,
        .arg = batch->requests,
        .describe = describe,
        .commit = commit,
        .name = name,
        .weight = weight,
    };
    int result = batch->count ? pool_run(pool, &phase, err) : 0;
    free(label);
    free(batch->requests);
    *batch = (struct fingerprint_batch){0};
    return result;
}
