#include "core/ingest/moves.h"

#include "core/base/file.h"
#include "core/ingest/convert/constants.h"
#include "core/read/file_name.h"

enum { SAME_CONTENT = 1, SAME_SIZE = 2, SAME_NAME = 4, SAME_TIME = 8, SAME_STEM = 16 };

/* What each kind of move leaves as it was, the surest first. The same content alone proves nothing:
 * two days' files may well be equal. */
static const unsigned moves[] = {
    SAME_CONTENT | SAME_TIME, /* renamed */
    SAME_CONTENT | SAME_NAME, /* moved or copied to another folder */
    SAME_STEM,                /* compressed or unpacked in its folder */
    SAME_SIZE | SAME_TIME,    /* the first two again, for inputs that have no fingerprint, */
    SAME_SIZE | SAME_NAME,    /* since they vanished before the table began to append */
};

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
    wire_put(&tracer->key, move & SAME_CONTENT ? input->fingerprint : input->file.size);
    if (move & SAME_NAME) {
        wire_put_string(&tracer->key, telling_name(tracer, input));
    } else {
        wire_put_signed(&tracer->key, input->file.modified_ns);
        put_columns_from_name(tracer, path);
    }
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
        input->state = INPUT_UNCHANGED;
        input->was = old->was;
        old->state = INPUT_DROPPED;
        tracer->moved++;
    }
    free(first);
    free(next);
    interner_release(&keys);
    return result;
}

int moves_follow(struct changes *changes, struct error *err)
{
    const struct store *store = changes->store;
    struct tracer tracer = {
        .changes = changes,
        .table = store->table,
        .old_root = store_resolve(store, store->manifest.root, &changes->arena),
        .constants = constants_create(store->table, err),
    };
    int result = tracer.constants ? 0 : -1;
    for (size_t i = 0; i < COUNT_OF(moves) && result == 0; i++)
        result = follow(&tracer, moves[i], err);
    /* Nothing else is dropped while absent inputs are kept, so only old names are cut off. */
    changes_sort(changes);
    changes->input_count = changes->held_count;
    if (result == 0 && tracer.moved)
        message_print("%s: %zu input%s moved, and will not be added again", store->table->name,
                      tracer.moved, plural(tracer.moved));
    constants_destroy(tracer.constants);
    buffer_release(&tracer.key);
    return result;
}
