#include "core/ingest/convert/partitioner.h"

#include <limits.h>

#include "core/ingest/assemble/layout.h"
#include "core/ingest/convert/hive.h"

enum { FIRST_SLOT_COUNT = 64, MAX_FOLDER_PATH_BYTES = 2048 };

/* Rows walk down a tree, a level for each word of their partition values. A step from one node by
 * one word leads to another node; the root is node 0. */
struct step {
    uint64_t word;
    uint32_t from; /* twice the node, plus 1 for a value that is not null */
    uint32_t to;   /* 0 in an empty slot */
};

struct partitioner {
    struct schema schema;
    size_t first_column;
    struct step *slots;
    size_t slot_count;
    uint32_t *number_of_node; /* INTERNER_ABSENT until a row ends there */
    size_t node_count, node_capacity;
    struct buffer folder, value;
};

static void add_node(struct partitioner *partitioner)
{
    partitioner->number_of_node =
        memory_grow(partitioner->number_of_node, &partitioner->node_capacity,
                    partitioner->node_count + 1, sizeof(uint32_t));
    partitioner->number_of_node[partitioner->node_count++] = INTERNER_ABSENT;
}

struct partitioner *partitioner_create(struct schema schema, size_t first_column)
{
    struct partitioner *partitioner = memory_new(1, sizeof *partitioner);
    partitioner->schema = schema;
    partitioner->first_column = first_column;
    partitioner->slot_count = FIRST_SLOT_COUNT;
    partitioner->slots = memory_new(FIRST_SLOT_COUNT, sizeof *partitioner->slots);
    add_node(partitioner);
    return partitioner;
}

void partitioner_destroy(struct partitioner *partitioner)
{
    if (!partitioner)
        return;
    free(partitioner->slots);
    free(partitioner->number_of_node);
    buffer_release(&partitioner->folder);
    buffer_release(&partitioner->value);
    free(partitioner);
}

void partitioner_reset(struct partitioner *partitioner)
{
    memset(partitioner->slots, 0, partitioner->slot_count * sizeof *partitioner->slots);
    partitioner->node_count = 0;
    add_node(partitioner);
}

static inline struct step *find_slot(const struct partitioner *partitioner, uint64_t word,
                                     uint32_t from)
{
    size_t mask = partitioner->slot_count - 1;
    size_t at = ((word ^ word >> 32) + from * 0x2545f491ULL) * 0x9e3779b97f4a7c15 >> 32 & mask;
    struct step *slots = partitioner->slots;
    while (((slots[at].word ^ word) | (slots[at].from ^ from)) && slots[at].to)
        at = (at + 1) & mask;
    return &slots[at];
}

static uint32_t add_step(struct partitioner *partitioner, uint64_t word, uint32_t from)
{
    if (partitioner->node_count * 4 > partitioner->slot_count) {
        struct step *old = partitioner->slots;
        size_t old_count = partitioner->slot_count;
        partitioner->slot_count *= 2;
        partitioner->slots = memory_new(partitioner->slot_count, sizeof *old);
        for (size_t i = 0; i < old_count; i++) {
            if (old[i].to)
                *find_slot(partitioner, old[i].word, old[i].from) = old[i];
        }
        free(old);
    }
    uint32_t node = (uint32_t)partitioner->node_count;
    add_node(partitioner);
    *find_slot(partitioner, word, from) = (struct step){word, from, node};
    return node;
}

static inline uint64_t word_at(const void *values, size_t width, size_t row, size_t half)
{
    if (width == 4)
        return ((const uint32_t *)values)[row];
    if (width == 1)
        return ((const uint8_t *)values)[row];
    uint64_t word;
    memcpy(&word, (const char *)values + row * width + half * sizeof word, sizeof word);
    return word;
}

static void descend(struct partitioner *partitioner, const struct column *column, size_t first,
                    size_t count, uint32_t *nodes)
{
    size_t width = type_width(column->type);
    for (size_t half = 0; half * 8 < width; half++) {
        for (size_t i = 0; i < count; i++) {
            uint64_t word = word_at(column->values, width, first + i, half);
            uint32_t from = nodes[i] * 2 + column->valid[first + i];
            uint32_t node = find_slot(partitioner, word, from)->to;
            nodes[i] = node ? node : add_step(partitioner, word, from);
        }
    }
}

static int name_folder(struct partitioner *partitioner, const struct batch *batch, size_t row,
                       struct error *err)
{
    struct buffer *folder = &partitioner->folder;
    folder->size = 0;
    for (size_t i = partitioner->first_column; i < partitioner->schema.count; i++) {
        const char *key = partitioner->schema.fields[i].name;
        bool valid = batch->columns[i].valid[row];
        partitioner->value.size = 0;
        if (valid)
            column_format(&batch->columns[i], row, &partitioner->value);
        struct bytes value = buffer_bytes(&partitioner->value);
        if (folder->size)
            buffer_append_byte(folder, '/');
        size_t start = folder->size;
        hive_folder_put(folder, key, valid ? &value : NULL);
        if (folder->size - start > NAME_MAX || folder->size > MAX_FOLDER_PATH_BYTES) {
            error_set(err, ERROR_DATA,
                      "partition column \"%s\" holds %s, which is too long for a folder name", key,
                      quoted_text(value).text);
            return error_hint(err,
                              "a name may take %d bytes once encoded; partition by a column "
                              "with shorter values",
                              NAME_MAX);
        }
    }
    return 0;
}

int too_many_partitions(struct error *err)
{
    error_set(err, ERROR_DATA, "partition_by gives more than %d partitions", MAX_PARTITIONS);
    return error_hint(err, "partition by columns with fewer different values");
}

/* Whether the rows agree in every partition column, as they do when those come from file names. */
static bool rows_agree(const struct partitioner *partitioner, const struct batch *batch,
                       size_t first, size_t count)
{
    for (size_t i = partitioner->first_column; i < partitioner->schema.count; i++) {
        const struct column *column = &batch->columns[i];
        size_t width = type_width(column->type);
        const char *values = (const char *)column->values + first * width;
        if (memcmp(values, values + width, (count - 1) * width) != 0 ||
            memcmp(column->valid + first, column->valid + first + 1, count - 1) != 0)
            return false;
    }
    return true;
}

int partitioner_assign(struct partitioner *partitioner, const struct batch *batch, size_t first,
                       size_t count, struct interner *partitions, uint32_t *numbers,
                       size_t *bad_row, struct error *err)
{
    size_t distinct = rows_agree(partitioner, batch, first, count) ? 1 : count;
    memset(numbers, 0, distinct * sizeof *numbers);
    for (size_t i = partitioner->first_column; i < partitioner->schema.count; i++)
        descend(partitioner, &batch->columns[i], first, distinct, numbers);
    for (size_t i = 0; i < distinct; i++) {
        uint32_t *number = &partitioner->number_of_node[numbers[i]];
        if (*number == INTERNER_ABSENT) {
            *bad_row = i;
            TRY(name_folder(partitioner, batch, first + i, err));
            *number = interner_add(partitions, buffer_bytes(&partitioner->folder));
            if (partitions->count > MAX_PARTITIONS)
                return too_many_partitions(err);
        }
        numbers[i] = *number;
    }
    for (size_t i = distinct; i < count; i++)
        numbers[i] = numbers[0];
    return 0;
}
