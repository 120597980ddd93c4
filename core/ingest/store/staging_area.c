#include "core/ingest/store/staging_area.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/config/paths.h"

/* Projects may share a temp folder, so each table's folder gets an area of its own. */
static const char *area_of(struct store *store)
{
    const struct table_config *table = store->table;
    struct arena *arena = &store->arena;
    const char *owner = path_relative(arena, path_real(arena, table->temp_dir), store->folder);
    return arena_format(arena, "%s/%s/staging-%016" PRIx64, table->temp_dir, table->name,
                        hash_bytes(bytes_of(owner)));
}

static uint64_t config_key(const struct table_config *table)
{
    struct buffer bytes = {0};
    wire_put_string(&bytes, FAIRWAY_VERSION);
    wire_put(&bytes, table->split_bytes);
    for (enum config_aspect aspect = 0; aspect <= ASPECT_CHECKS; aspect++)
        wire_put(&bytes, table_config_digest(table, aspect).low);
    uint64_t key = hash_bytes(buffer_bytes(&bytes));
    buffer_release(&bytes);
    return key;
}

/* The ledger lists every version of an input that the folder may hold work for. */
struct ledger_entry {
    uint64_t version, size;
};

static void ledger_add_inputs(struct interner *ledger, struct input_list inputs)
{
    struct buffer bytes = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        bytes.size = 0;
        wire_put_string(&bytes, inputs.files[i].path);
        wire_put_signed(&bytes, inputs.files[i].modified_ns);
        wire_put_signed(&bytes, inputs.files[i].changed_ns);
        struct ledger_entry entry = {hash_bytes(buffer_bytes(&bytes)), inputs.files[i].size};
        interner_add(ledger, (struct bytes){(const char *)&entry, sizeof entry});
    }
    buffer_release(&bytes);
}

/* Adds the stored entries, and returns whether most of their bytes were new to the ledger. */
static bool ledger_add_stored(struct interner *ledger, struct bytes stored)
{
    uint32_t current = ledger->count;
    uint64_t live = 0, stale = 0;
    struct ledger_entry entry;
    for (size_t at = 0; at + sizeof entry <= stored.size; at += sizeof entry) {
        memcpy(&entry, stored.data + at, sizeof entry);
        bool is_live =
            interner_add(ledger, (struct bytes){stored.data + at, sizeof entry}) < current;
        *(is_live ? &live : &stale) += entry.size;
    }
    return stale > live;
}

static int prepare(struct store *store, const char *folder, struct input_list inputs,
                   struct error *err)
{
    const char *path = arena_format(&store->arena, "%s/ledger", folder);
    struct interner ledger = {0};
    struct buffer bytes = {0};
    ledger_add_inputs(&ledger, inputs);
    uint32_t current = ledger.count;
    bool is_stale = file_load(path, SIZE_MAX, &bytes, err) < 0 ||
                    ledger_add_stored(&ledger, buffer_bytes(&bytes));
    bytes.size = 0;
    for (uint32_t i = 0; i < (is_stale ? current : ledger.count); i++)
        buffer_append(&bytes, ledger.items[i].data, ledger.items[i].size);

    int result = -1;
    if ((!is_stale || tree_remove(area_of(store), err) == 0) && folder_create(folder, err) == 0)
        result = file_replace(path, buffer_bytes(&bytes), false, err);
    buffer_release(&bytes);
    interner_release(&ledger);
    return result;
}

const char *staging_area_open(struct store *store, struct input_list inputs, struct error *err)
{
    const char *folder =
        arena_format(&store->arena, "%s/%016" PRIx64, area_of(store), config_key(store->table));
    return prepare(store, folder, inputs, err) < 0 ? NULL : folder;
}

int staging_area_remove(struct store *store, struct error *err)
{
    const struct table_config *table = store->table;
    TRY(tree_remove(area_of(store), err));
    rmdir(arena_format(&store->arena, "%s/%s", table->temp_dir, table->name));
    return 0;
}
