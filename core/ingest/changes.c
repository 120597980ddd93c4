#include "core/ingest/changes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/base/parallel.h"
#include "core/ingest/store/partition_set.h"

const char *input_state_name(enum input_state state)
{
    static const char *const names[INPUT_STATE_COUNT] = {
        [INPUT_NEW] = "new",         [INPUT_CHANGED] = "changed", [INPUT_UNCHANGED] = "unchanged",
        [INPUT_ABSENT] = "retained", [INPUT_DROPPED] = "dropped",
    };
    return names[state];
}

static const char *find_rebuild_cause(const struct store *store, bool force)
{
    const struct manifest *manifest = &store->manifest;
    if (!manifest->generation)
        return "the table is new";
    if (force)
        return "--force was given";
    if (manifest->is_reset)
        return "the manifest was reset";
    if (!manifest_has_config(manifest, store->table, ASPECT_ROWS) ||
        !manifest_has_config(manifest, store->table, ASPECT_LAYOUT))
        return store->table->is_result    ? "its script, input or config has changed"
               : store->table->preprocess ? "its program or config has changed"
                                          : "the config has changed";
    return NULL;
}

static bool is_a_copy(const struct store *store)
{
    return store->manifest.home_inode != store->home_inode;
}

/* Only ctime shows a rewrite that restored the mtime, but copying a project changes every ctime. */
static bool is_unchanged(const struct store *store, const struct input_file *file,
                         const struct manifest_input *was)
{
    return stamp_equal(was->stamp, (struct stamp){file->size, file->modified_ns}) &&
           (was->changed_ns == file->changed_ns || is_a_copy(store));
}

static void track_inputs(struct changes *changes, struct input_list listed)
{
    const struct store *store = changes->store;
    const struct manifest *manifest = &store->manifest;
    struct interner paths = {0};
    changes->inputs = memory_new(listed.count + manifest->input_count, sizeof *changes->inputs);
    for (size_t i = 0; i < listed.count; i++) {
        interner_add(&paths, bytes_of(store_shorten(store, listed.files[i].path)));
        changes->inputs[changes->input_count++].file = listed.files[i];
    }
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *was = &manifest->inputs[i];
        uint32_t number = interner_find(&paths, bytes_of(was->path));
        bool is_listed = number != INTERNER_ABSENT;
        struct tracked_input *input = &changes->inputs[is_listed ? number : changes->input_count++];
        if (is_listed) {
            input->state = is_unchanged(store, &input->file, was) ? INPUT_UNCHANGED : INPUT_CHANGED;
        } else {
            input->file =
                (struct input_file){.path = store_resolve(store, was->path, &changes->arena),
                                    .size = was->stamp.size,
                                    .modified_ns = was->stamp.modified_ns,
                                    .changed_ns = was->changed_ns,
                                    .inode = was->inode};
            input->state =
                store->table->append && !changes->flags.prune ? INPUT_ABSENT : INPUT_DROPPED;
        }
        input->was = was;
        input->fingerprint = input->state == INPUT_CHANGED ? 0 : was->fingerprint;
    }
    interner_release(&paths);
    changes->held_count = changes->input_count;
    if (changes->input_count > listed.count)
        changes_sort(changes);
}

static void track_outputs(struct changes *changes)
{
    const struct manifest *manifest = &changes->store->manifest;
    changes->outputs = memory_new(manifest->output_count, sizeof *changes->outputs);
    for (size_t i = 0; i < manifest->output_count; i++) {
        const struct manifest_output *was = &manifest->outputs[i];
        const struct tree_entry *file = tree_find(&changes->files, was->path);
        struct tracked_output *output = &changes->outputs[i];
        *output = (struct tracked_output){was->stamp, was->fingerprint, OUTPUT_INTACT};
        if (!file || file->stamp.size != was->stamp.size) {
            output->state = OUTPUT_LOST;
        } else if (!stamp_equal(file->stamp, was->stamp)) {
            output->state = OUTPUT_TOUCHED;
            output->stamp = file->stamp;
        }
    }
}

int changes_find(struct changes *changes, const struct store *store, struct input_list listed,
                 struct ingest_flags flags, struct error *err)
{
    *changes = (struct changes){
        .store = store, .flags = flags, .rebuild_cause = find_rebuild_cause(store, flags.force)};
    track_inputs(changes, listed);
    TRY(tree_scan(&changes->files, store->folder, err));
    track_outputs(changes);
    struct stat rejects;
    uint64_t size = stat(store->rejects_path, &rejects) == 0 ? (uint64_t)rejects.st_size : 0;
    changes->rejects_are_lost = size != manifest_add_up(&store->manifest).reject_bytes;
    return 0;
}

void changes_release(struct changes *changes)
{
    free(changes->inputs);
    free(changes->outputs);
    tree_release(&changes->files);
    arena_release(&changes->arena);
}

bool changes_are_none(const struct changes *changes)
{
    const struct store *store = changes->store;
    bool wants_fingerprints = store->table->append;
    if (changes->rebuild_cause || changes->rejects_are_lost || !changes->files.folder_count ||
        is_a_copy(store) || strcmp(store->manifest.folder, store->shown_folder) != 0 ||
        !manifest_has_config(&store->manifest, store->table, ASPECT_CHECKS))
        return false;
    for (size_t i = 0; i < changes->input_count; i++) {
        const struct tracked_input *input = &changes->inputs[i];
        if (input->state != INPUT_ABSENT &&
            (input->state != INPUT_UNCHANGED || (wants_fingerprints && !input->fingerprint)))
            return false;
    }
    for (size_t i = 0; i < store->manifest.output_count; i++) {
        const struct tracked_output *output = &changes->outputs[i];
        if (output->state != OUTPUT_INTACT || (wants_fingerprints && !output->fingerprint))
            return false;
    }
    return true;
}

size_t changes_count(const struct changes *changes, enum input_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->input_count; i++)
        count += changes->inputs[i].state == state;
    return count;
}

struct input_list changes_list_held(const struct changes *changes, struct arena *arena)
{
    struct input_list list = {.count = changes->held_count};
    list.files = arena_new(arena, list.count, sizeof *list.files);
    for (size_t i = 0; i < list.count; i++)
        list.files[i] = changes->inputs[i].file;
    return list;
}

static int compare_inputs(const void *a, const void *b)
{
    const struct tracked_input *left = a, *right = b;
    int order = (left->state == INPUT_DROPPED) - (right->state == INPUT_DROPPED);
    return order ? order : strcmp(left->file.path, right->file.path);
}

void changes_sort(struct changes *changes)
{
    qsort(changes->inputs, changes->input_count, sizeof *changes->inputs, compare_inputs);
    changes->held_count = changes->input_count - changes_count(changes, INPUT_DROPPED);
}

struct roll_call {
    const struct tracked_input *inputs;
    bool *has_vanished;
};

static int call_input(void *arg, size_t index, struct error *err)
{
    (void)err;
    const struct roll_call *call = arg;
    call->has_vanished[index] = access(call->inputs[index].file.path, F_OK) < 0;
    return 0;
}

/* An input that still exists was left out by the config, which is no accident. */
int changes_check_vanished(const struct changes *changes, struct error *err)
{
    enum { NAMED = 5 };
    size_t dropped = changes->flags.prune ? 0 : changes->input_count - changes->held_count;
    struct roll_call call = {changes->inputs + changes->held_count, memory_new(dropped, 1)};
    int result = parallel_for(dropped, call_input, &call, err);
    struct buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < dropped; i++)
        if (call.has_vanished[i] && count++ < NAMED)
            buffer_format(&names, "\n  %s", call.inputs[i].was->path);
    if (count) {
        error_set(err, ERROR_FAILED,
                  "%zu input%s of table %s %s vanished since being ingested:%s%s", count,
                  plural(count), changes->store->table->name, count == 1 ? "has" : "have",
                  buffer_string(&names), count > NAMED ? "\n  ..." : "");
        result =
            error_hint(err, "restore what is missing, drop its rows with --prune, or keep them "
                            "with write_mode: append");
    }
    buffer_release(&names);
    free(call.has_vanished);
    return result;
}

void changes_add_stale_partitions(const struct changes *changes, struct interner *partitions)
{
    const struct manifest *manifest = &changes->store->manifest;
    bool *is_stale = memory_new(manifest->partitions.count, sizeof *is_stale);
    for (size_t i = 0; i < changes->input_count; i++) {
        const struct tracked_input *input = &changes->inputs[i];
        if (input->state == INPUT_CHANGED || input->state == INPUT_DROPPED)
            partition_set_mark(input->was->partitions, is_stale);
    }
    for (size_t i = 0; i < manifest->output_count; i++)
        is_stale[manifest->outputs[i].partition] |= changes->outputs[i].state != OUTPUT_INTACT;
    for (uint32_t i = 0; i < manifest->partitions.count; i++)
        if (is_stale[i])
            interner_add(partitions, manifest->partitions.items[i]);
    free(is_stale);
}
