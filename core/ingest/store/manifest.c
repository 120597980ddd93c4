/* The file is a magic line, a version, the fields in wire format, and an XXH3 of all that. Byte
 * strings that inputs have in common are stored once, and a path omits what it shares with the one
 * before. A release that changes any of it raises the version and keeps reading the earlier ones.
 */
#include "core/ingest/store/manifest.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "core/base/file.h"
#include "core/ingest/store/partition_set.h"

static const char MAGIC[] = "fairway manifest\n";
enum { VERSION = 1, MAGIC_SIZE = sizeof MAGIC - 1, CHECKSUM_SIZE = 8 };

static void put_path(struct buffer *out, const char *path, const char *previous)
{
    size_t shared = 0;
    while (path[shared] && path[shared] == previous[shared])
        shared++;
    wire_put(out, shared);
    wire_put_bytes(out, bytes_of(path + shared));
}

static const char *get_path(struct wire *in, const char *previous, struct arena *arena)
{
    uint64_t shared = wire_get(in);
    struct bytes rest = wire_get_bytes(in);
    shared = strnlen(previous, shared);
    return arena_format(arena, "%.*s%.*s", (int)shared, previous, BYTES_ARG(rest));
}

static void put_stamp(struct buffer *out, struct stamp stamp)
{
    wire_put(out, stamp.size);
    wire_put_signed(out, stamp.modified_ns);
}

static struct stamp get_stamp(struct wire *in)
{
    uint64_t size = wire_get(in);
    return (struct stamp){size, wire_get_signed(in)};
}

static void put_digest(struct buffer *out, struct digest digest)
{
    wire_put(out, digest.low);
    wire_put(out, digest.high);
}

static struct digest get_digest(struct wire *in)
{
    uint64_t low = wire_get(in);
    return (struct digest){low, wire_get(in)};
}

/* A number, followed by the bytes if this is their first use. */
static void put_shared(struct buffer *out, struct bytes bytes, struct interner *seen)
{
    uint32_t known = seen->count;
    uint32_t number = interner_add(seen, bytes.size ? bytes : bytes_of(""));
    wire_put(out, number);
    if (number == known)
        wire_put_bytes(out, bytes);
}

struct shared_list {
    struct bytes *items;
    size_t count, capacity;
};

static struct bytes get_shared(struct wire *in, struct shared_list *seen)
{
    uint64_t number = wire_get(in);
    if (number < seen->count)
        return seen->items[number];
    seen->items = memory_grow(seen->items, &seen->capacity, seen->count + 1, sizeof *seen->items);
    return seen->items[seen->count++] = wire_get_bytes(in);
}

static void put_inputs(struct buffer *out, const struct manifest *manifest)
{
    struct interner seen = {0};
    wire_put(out, manifest->input_count);
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *input = &manifest->inputs[i];
        put_path(out, input->path, i ? input[-1].path : "");
        put_stamp(out, input->stamp);
        wire_put_signed(out, input->changed_ns);
        wire_put(out, input->fingerprint);
        wire_put(out, input->inode);
        wire_put(out, input->generation);
        wire_put(out, input->rows);
        wire_put(out, input->bad_rows);
        wire_put(out, input->bad_values);
        wire_put(out, input->reject_bytes);
        put_shared(out, input->evidence, &seen);
        put_shared(out, input->findings, &seen);
        put_shared(out, input->partitions, &seen);
    }
    interner_release(&seen);
}

static void get_inputs(struct wire *in, struct manifest *manifest)
{
    struct shared_list seen = {0};
    manifest->input_count = wire_get_count(in);
    manifest->inputs = arena_new(&manifest->arena, manifest->input_count, sizeof *manifest->inputs);
    for (size_t i = 0; i < manifest->input_count; i++) {
        struct manifest_input *input = &manifest->inputs[i];
        input->path = get_path(in, i ? input[-1].path : "", &manifest->arena);
        input->stamp = get_stamp(in);
        input->changed_ns = wire_get_signed(in);
        input->fingerprint = wire_get(in);
        input->inode = wire_get(in);
        input->generation = wire_get(in);
        input->rows = wire_get(in);
        input->bad_rows = wire_get(in);
        input->bad_values = wire_get(in);
        input->reject_bytes = wire_get(in);
        input->evidence = get_shared(in, &seen);
        input->findings = get_shared(in, &seen);
        input->partitions = get_shared(in, &seen);
        in->broken |= !partition_set_is_valid(input->partitions, manifest->partitions.count);
    }
    free(seen.items);
}

static void put_outputs(struct buffer *out, const struct manifest *manifest)
{
    wire_put(out, manifest->output_count);
    for (size_t i = 0; i < manifest->output_count; i++) {
        const struct manifest_output *output = &manifest->outputs[i];
        put_path(out, output->path, i ? output[-1].path : "");
        put_stamp(out, output->stamp);
        wire_put(out, output->fingerprint);
        wire_put(out, output->partition);
        wire_put(out, output->rows);
        wire_put(out, output->first_generation);
        wire_put(out, output->generation);
    }
}

static void get_outputs(struct wire *in, struct manifest *manifest)
{
    manifest->output_count = wire_get_count(in);
    manifest->outputs =
        arena_new(&manifest->arena, manifest->output_count, sizeof *manifest->outputs);
    for (size_t i = 0; i < manifest->output_count; i++) {
        struct manifest_output *output = &manifest->outputs[i];
        output->path = get_path(in, i ? output[-1].path : "", &manifest->arena);
        output->stamp = get_stamp(in);
        output->fingerprint = wire_get(in);
        output->partition = (uint32_t)wire_get(in);
        output->rows = wire_get(in);
        output->first_generation = wire_get(in);
        output->generation = wire_get(in);
        in->broken |= output->partition >= manifest->partitions.count;
    }
}

static void put_fields(struct buffer *out, const struct manifest *manifest)
{
    wire_put(out, manifest->generation);
    wire_put_string(out, manifest->run);
    wire_put(out, manifest->is_reset);
    wire_put_string(out, manifest->folder);
    wire_put_string(out, manifest->root);
    wire_put(out, manifest->home_inode);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        put_digest(out, manifest->config[aspect]);
    wire_put(out, manifest->format);
    schema_put(out, manifest->schema);
    wire_put(out, manifest->stored_column_count);
    wire_put(out, manifest->partitions.count);
    for (uint32_t i = 0; i < manifest->partitions.count; i++)
        wire_put_bytes(out, manifest->partitions.items[i]);
    put_inputs(out, manifest);
    put_outputs(out, manifest);
}

static void get_fields(struct wire *in, struct manifest *manifest)
{
    manifest->generation = wire_get(in);
    manifest->run = wire_get_string(in);
    manifest->is_reset = wire_get(in);
    manifest->folder = wire_get_string(in);
    manifest->root = wire_get_string(in);
    manifest->home_inode = wire_get(in);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        manifest->config[aspect] = get_digest(in);
    manifest->format = (enum output_format)wire_get(in);
    manifest->schema = schema_get(in, &manifest->arena);
    manifest->stored_column_count = wire_get(in);
    for (size_t left = wire_get_count(in); left; left--)
        interner_add(&manifest->partitions, wire_get_bytes(in));
    get_inputs(in, manifest);
    get_outputs(in, manifest);
    in->broken |= !manifest->run || !manifest->folder || !manifest->root;
}

static uint64_t checksum_of(const char *data, size_t size)
{
    return htole64(hash_bytes((struct bytes){data, size}));
}

static int manifest_parse(struct manifest *manifest, const char *path, struct error *err)
{
    struct bytes all = buffer_bytes(&manifest->stored);
    if (all.size <= MAGIC_SIZE + CHECKSUM_SIZE || memcmp(all.data, MAGIC, MAGIC_SIZE) != 0)
        return error_set(err, ERROR_DAMAGED, "%s is damaged", path);
    size_t checked = all.size - CHECKSUM_SIZE;
    struct wire in = wire_open((struct bytes){all.data + MAGIC_SIZE, checked - MAGIC_SIZE});
    uint64_t version = wire_get(&in);
    if (version > VERSION) {
        error_set(err, ERROR_FAILED,
                  "%s has format %" PRIu64 ", from a newer fairway; this one reads up to %d", path,
                  version, VERSION);
        return error_hint(err, "use the newer release on this project");
    }
    uint64_t checksum = checksum_of(all.data, checked);
    in.broken |= memcmp(&checksum, all.data + checked, CHECKSUM_SIZE) != 0;
    if (!in.broken)
        get_fields(&in, manifest);
    return wire_check(&in, path, err);
}

int manifest_load(struct manifest *manifest, const char *path, struct error *err)
{
    *manifest = (struct manifest){0};
    if (file_load(path, SIZE_MAX, &manifest->stored, err) < 0)
        return errno == ENOENT ? 0 : -1;
    return manifest_parse(manifest, path, err);
}

int manifest_save(const struct manifest *manifest, const char *path, struct error *err)
{
    struct buffer bytes = {0};
    buffer_append(&bytes, MAGIC, MAGIC_SIZE);
    wire_put(&bytes, VERSION);
    put_fields(&bytes, manifest);
    uint64_t checksum = checksum_of(bytes.data, bytes.size);
    buffer_append(&bytes, &checksum, CHECKSUM_SIZE);

    char *folder = path_parent(path);
    struct file file;
    int result = -1;
    if (file_open(&file, path, O_WRONLY | O_CREAT | O_TRUNC, err) == 0 &&
        file_write(&file, buffer_bytes(&bytes), err) == 0 && file_sync(&file, err) == 0 &&
        file_finish(&file, err) == 0)
        result = folder_sync(folder, err);
    file_close(&file);
    free(folder);
    buffer_release(&bytes);
    return result;
}

void manifest_release(struct manifest *manifest)
{
    interner_release(&manifest->partitions);
    arena_release(&manifest->arena);
    buffer_release(&manifest->stored);
    *manifest = (struct manifest){0};
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const struct manifest_output *)a)->path,
                  ((const struct manifest_output *)b)->path);
}

void manifest_sort_outputs(struct manifest *manifest)
{
    qsort(manifest->outputs, manifest->output_count, sizeof *manifest->outputs, compare_outputs);
}

const struct manifest_output *manifest_find_output(const struct manifest *manifest,
                                                   const char *path)
{
    struct manifest_output key = {.path = path};
    if (!manifest->output_count)
        return NULL;
    return bsearch(&key, manifest->outputs, manifest->output_count, sizeof key, compare_outputs);
}

bool manifest_has_config(const struct manifest *manifest, const struct table_config *table,
                         enum config_aspect aspect)
{
    return digest_equal(manifest->config[aspect], table_config_digest(table, aspect));
}

struct manifest_totals manifest_add_up(const struct manifest *manifest)
{
    struct manifest_totals totals = {0};
    for (size_t i = 0; i < manifest->input_count; i++) {
        const struct manifest_input *input = &manifest->inputs[i];
        totals.rows += input->rows;
        totals.bad_rows += input->bad_rows;
        totals.bad_values += input->bad_values;
        totals.reject_bytes += input->reject_bytes;
        totals.input_bytes += input->stamp.size;
    }
    for (size_t i = 0; i < manifest->output_count; i++) {
        const struct manifest_output *output = &manifest->outputs[i];
        totals.output_bytes += output->stamp.size;
        totals.partitions += i == 0 || output->partition != output[-1].partition;
    }
    return totals;
}
