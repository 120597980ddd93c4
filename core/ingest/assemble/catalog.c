#include "core/ingest/assemble/catalog.h"

#include "core/ingest/assemble/share.h"

int catalog_add(struct catalog *catalog, struct bytes report, uint64_t base_order,
                struct error *err)
{
    struct wire in = wire_open(report);
    while (in.rest.size) {
        uint32_t partition = interner_add(&catalog->folders, wire_get_bytes(&in));
        struct piece piece = piece_get(&in);
        piece.partition = partition;
        piece.order += base_order;
        catalog->pieces =
            memory_grow(catalog->pieces, &catalog->capacity, catalog->count + 1, sizeof piece);
        catalog->pieces[catalog->count++] = piece;
    }
    return wire_check(&in, "the record of a staged file", err);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->order != b->order ? compare_numbers(a->order, b->order)
                                : compare_numbers(a->extent.offset, b->extent.offset);
}

/* Neighbors in slot were merged into the same staging files, so a task that takes several opens
 * few of those. */
static int compare_partitions(const void *left, const void *right)
{
    struct bytes a = bytes_of(((const struct partition_pieces *)left)->folder);
    struct bytes b = bytes_of(((const struct partition_pieces *)right)->folder);
    int by_slot = compare_numbers(folder_slot(a), folder_slot(b));
    return by_slot ? by_slot : bytes_compare(a, b);
}

static void group_by_partition(struct catalog *catalog)
{
    struct partition_pieces *partitions = catalog->partitions;
    struct piece *grouped = memory_resize(NULL, catalog->count, sizeof *grouped);
    size_t *next = memory_new(catalog->partition_count, sizeof *next);
    for (size_t i = 0; i < catalog->count; i++)
        partitions[catalog->pieces[i].partition].count++;
    for (size_t i = 0, start = 0; i < catalog->partition_count; start += partitions[i++].count) {
        partitions[i].folder = catalog->folders.items[i].data;
        partitions[i].pieces = grouped + start;
        next[i] = start;
    }
    for (size_t i = 0; i < catalog->count; i++)
        grouped[next[catalog->pieces[i].partition]++] = catalog->pieces[i];
    for (size_t i = 0; i < catalog->partition_count; i++)
        qsort(grouped + next[i] - partitions[i].count, partitions[i].count, sizeof *grouped,
              compare_pieces);
    free(next);
    free(catalog->pieces);
    catalog->pieces = grouped;
}

void catalog_sort(struct catalog *catalog, struct output_list kept)
{
    catalog->partition_count = catalog->folders.count;
    catalog->partitions = memory_new(catalog->partition_count, sizeof *catalog->partitions);
    group_by_partition(catalog);
    for (size_t i = 0; i < kept.count; i++) {
        uint32_t partition = interner_find(&catalog->folders, bytes_of(kept.files[i].partition));
        if (partition != INTERNER_ABSENT)
            catalog->partitions[partition].kept_rows += kept.files[i].rows;
    }
    qsort(catalog->partitions, catalog->partition_count, sizeof *catalog->partitions,
          compare_partitions);
}

void catalog_release(struct catalog *catalog)
{
    free(catalog->partitions);
    interner_release(&catalog->folders);
    free(catalog->pieces);
    *catalog = (struct catalog){0};
}
