#include "core/ingest/moves.h"

#include "core/base/file.h"
#include "core/ingest/convert/constants.h"
#include "core/read/file_name.h"

enum {
    SAME_CONTENT = 1,
    SAME_SIZE = 2,
    SAME_NAME = 4,
    SAME_TIME = 8,
    SAME_STEM = 16,
    SAME_INODE = 32
};

/* What each kind of move leaves as it was, the surest first. The same content alone proves nothing:
 * two days' files may well be equal. */
static const unsigned moves[] = {
    SAME_CONTENT | SAME_TIME, /* renamed */
    SAME_CONTENT | SAME_NAME, /* moved or copied to another folder */
    SAME_STEM,                /* compressed or unpacked in its folder */
    SAME_SIZE | SAME_TIME,    /* the first two again, for inputs that have no fingerprint, */
    SAME_SIZE | SAME_NAME,    /* since they vanished before the table began to append */
};

/* The same for one that also grew. It must still start with its old content. */
static const unsigned growing_moves[] = {SAME_INODE, SAME_NAME};

struct tracer {
    struct changes *changes;
    const struct table_config *table;
    const char *old_root;
    struct constants *constants;
    struct buffer key;
    size_t moved;
};

static const char *telling_name(const struct tracer *tracer, const struct tracked_input *input)
{
    const struct table_config *table = tracer->table;
    bool folders_count =
        table->hive_partitioning || (table->naming_pattern && strchr(table->naming_pattern, '/'));
    const char *root = input->state == INPUT_ABSENT ? tracer->old_root : table->root;
    return folders_count ? path_within(input->file.path, root) : path_name(input->file.path);
}

static void put_columns_from_name(struct tracer *tracer, const char *path)
{
    const struct constant *list = NULL;
    size_t count = 0;
    struct error unmatched; /* an archive's members give the columns; else the conversion fails */
    if (constants_find(tracer->constants, path, NULL, &list, &count, &unmatched) < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        wire_put_string(&tracer->key, list[i].name);
        wire_put_string(&tracer->key, list[i].value);
    }
}

static struct bytes key_of(struct tracer *tracer, unsigned move, const struct tracked_input *input)
{
    const char *path = input->file.path;
    if (move & SAME_STEM)
        return file_name_less_compression(path);
    tracer->key.size = 0;
    if (move & (SAME_CONTENT | SAME_SIZE))
        wire_put(&tracer->key, move & SAME_CONTENT ? input->fingerprint : input->file.size);
    if (move & SAME_INODE)
        wire_put(&tracer->key, input->file.inode);
    if (move & SAME_TIME)
        wire_put_signed(&tracer->key, input->file.modified_ns);
    if (move & SAME_NAME)
        wire_put_string(&tracer->key, telling_name(tracer, input));
    else
        put_columns_from_name(tracer, path);
    return buffer_bytes(&tracer->key);
}

/* For contents that cannot be compared. gzip and its kin give their output the time of their input,
 * some only to the second. */
static int check_same_time(const struct tracer *tracer, const struct tracked_input *old,
                           const struct tracked_input *input, struct error *err)
{
    const int64_t second = 1000000000;
    if (old->file.modified_ns / second == input->file.modified_ns / second)
        return 0;
    error_set(err, ERROR_FAILED, "%s may be a copy of %s, whose rows table %s already holds",
              store_shorten(tracer->changes->store, input->file.path), old->was->path,
              tracer->table->name);
    return error_hint(err, "if it is one, take it off the table's path; to add its rows, give it a "
                           "new name; to replace the old ones, use --prune, which drops the rows "
                           "of all inputs that have vanished");
}

static void take_place(struct tracer *tracer, struct tracked_input *input, enum input_state state,
                       struct tracked_input *old)
{
    input->state = state;
    input->was = old->was;
    old->state = INPUT_DROPPED;
    tracer->moved++;
}

static int follow(struct tracer *tracer, unsigned move, struct error *err)
{
    struct tracked_input *inputs = tracer->changes->inputs;
    size_t count = tracer->changes->held_count;
    struct interner keys = {0};
    /* The absent inputs with one key form a list, in order. */
    struct tracked_input **first = memory_new(count, sizeof *first); /* by key */
    struct tracked_input **next = memory_new(count, sizeof *next);   /* by input */
    for (size_t i = count; i-- > 0;) {
        if (inputs[i].state != INPUT_ABSENT || (move & SAME_SIZE && inputs[i].fingerprint))
            continue;
        uint32_t number = interner_add(&keys, key_of(tracer, move, &inputs[i]));
        next[i] = first[number];
        first[number] = &inputs[i];
    }

    int result = 0;
    for (struct tracked_input *input = inputs; input < inputs + count && result == 0; input++) {
        uint32_t number = input->state == INPUT_NEW
                              ? interner_find(&keys, key_of(tracer, move, input))
                              : INTERNER_ABSENT;
        struct tracked_input *old = number == INTERNER_ABSENT ? NULL : first[number];
        if (!old)
            continue;
        first[number] = next[old - inputs];
        if (!(move & SAME_CONTENT))
            result = check_same_time(tracer, old, input, err);
        take_place(tracer, input, INPUT_UNCHANGED, old);
    }
    free(first);
    free(next);
    interner_release(&keys);
    return result;
}

static int tracer_open(struct tracer *tracer, struct changes *changes, struct error *err)
{
    const struct store *store = changes->store;
    *tracer = (struct tracer){
        .changes = changes,
        .table = store->table,
        .old_root = store_resolve(store, store->manifest.root, &changes->arena),
        .constants = constants_create(store->table, err),
    };
    return tracer->constants ? 0 : -1;
}

static void tracer_close(struct tracer *tracer)
{
    constants_destroy(tracer->constants);
    buffer_release(&tracer->key);
}

/* Inodes and names are used again, so of the absent inputs with one key it takes the latest. */
static void find_forerunners(struct tracer *tracer, unsigned move)
{
    struct tracked_input *inputs = tracer->changes->inputs;
    size_t count = tracer->changes->held_count;
    struct interner keys = {0};
    struct tracked_input **latest = memory_new(count, sizeof *latest); /* by key */
    for (struct tracked_input *old = inputs; old < inputs + count; old++) {
        if (old->state != INPUT_ABSENT || !old->file.inode || !old->was->rows)
            continue;
        struct tracked_input **known = &latest[interner_add(&keys, key_of(tracer, move, old))];
        if (!*known || (*known)->file.modified_ns < old->file.modified_ns)
            *known = old;
    }
    for (struct tracked_input *input = inputs; input < inputs + count; input++) {
        uint32_t number = input->state == INPUT_NEW && !input->forerunner
                              ? interner_find(&keys, key_of(tracer, move, input))
                              : INTERNER_ABSENT;
        if (number != INTERNER_ABSENT && latest[number]->file.size < input->file.size)
            input->forerunner = latest[number];
    }
    free(latest);
    interner_release(&keys);
}

int moves_find_forerunners(struct changes *changes, struct error *err)
{
    struct tracer tracer;
    TRY(tracer_open(&tracer, changes, err));
    for (size_t i = 0; i < COUNT_OF(growing_moves); i++)
        find_forerunners(&tracer, growing_moves[i]);
    tracer_close(&tracer);
    return 0;
}

static void follow_growth(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->changes->held_count; i++) {
        struct tracked_input *input = &tracer->changes->inputs[i], *old = input->forerunner;
        input->forerunner = NULL; /* the inputs are about to be sorted */
        if (old && old->state == INPUT_ABSENT && input->state == INPUT_NEW &&
            input->head_fingerprint == old->fingerprint)
            take_place(tracer, input, INPUT_CHANGED, old);
    }
}

int moves_follow(struct changes *changes, struct error *err)
{
    const struct store *store = changes->store;
    struct tracer tracer;
    TRY(tracer_open(&tracer, changes, err));
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(moves) && result == 0; i++)
        result = follow(&tracer, moves[i], err);
    follow_growth(&tracer);
    /* Nothing else is dropped while absent inputs are kept, so only old names are cut off. */
    changes_sort(changes);
    changes->input_count = changes->held_count;
    if (result == 0 && tracer.moved)
        message_print("%s: %zu input%s moved, and will not be added again", store->table->name,
                      tracer.moved, plural(tracer.moved));
    tracer_close(&tracer);
    return result;
}
