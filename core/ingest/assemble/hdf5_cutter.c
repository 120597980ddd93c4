#include "core/ingest/assemble/hdf5_cutter.h"

#include <math.h>

#include "core/ingest/assemble/packer.h"

/* How far from the target a file may be aimed, which leaves the rest for the estimate's error. */
#define LEEWAY 0.025
/* Where metadata alone takes this share of the target, it is left out of the count. */
#define HOPELESS_METADATA 0.8

enum {
    SAMPLE_ROWS = 16384,
    SAMPLE_SPACING = 16, /* at most one row in so many is sampled */
    /* Later rounds look only a little past the settled files, so that rows whose size defies all
     * estimates are not all written again in every round. */
    BOUNDLESS_ROUNDS = 4,
    GUESSES = 3, /* at one first row, before halving the gap instead */
};

static void list_add(struct draft_list *list, struct draft draft)
{
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof draft);
    list->items[list->count++] = draft;
}

static uint64_t draft_end(const struct draft *draft)
{
    return draft->first + draft->rows;
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->rows > b->rows) - (a->rows < b->rows);
}

static void want_samples(struct cutter *cutter)
{
    double share = (double)cutter->target_bytes / (double)cutter->plain_bytes;
    uint64_t target_rows = (uint64_t)ceil(share * (double)cutter->rows);
    uint64_t rows = MIN(target_rows, SAMPLE_ROWS);
    uint64_t count = cutter->rows / MAX(SAMPLE_SPACING * rows, target_rows / 2) + 1;
    uint64_t spacing = cutter->rows / count;
    for (uint64_t i = 0; i < count; i++)
        list_add(&cutter->wanted, (struct draft){.first = i * spacing + (spacing - rows) / 2,
                                                 .rows = rows,
                                                 .is_sample = true});
}

static double payload_bytes(const struct draft *draft)
{
    double bytes = 0;
    for (int i = 0; i < HDF5_PROFILE_STEPS; i++)
        bytes += draft->profile.bytes[i];
    return bytes;
}

/* Each sample stands for an equal share of the rows. */
static void learn_from_samples(struct cutter *cutter)
{
    double share = (double)cutter->rows / (double)cutter->wanted.count;
    for (size_t i = 0; i < cutter->wanted.count; i++) {
        const struct draft *sample = &cutter->wanted.items[i];
        curve_extend(&cutter->curve, round(share * (double)(i + 1)),
                     payload_bytes(sample) / (double)sample->rows * share);
    }
}

static void learn_from_files(struct cutter *cutter)
{
    struct curve curve = {0};
    for (size_t i = 0; i < cutter->wanted.count; i++) {
        const struct draft *draft = &cutter->wanted.items[i];
        double first = (double)draft->first, step = (double)draft->rows / HDF5_PROFILE_STEPS;
        curve_follow(&curve, &cutter->curve, first);
        for (int j = 0; j < HDF5_PROFILE_STEPS; j++)
            curve_extend(&curve, first + step * (j + 1), draft->profile.bytes[j]);
        list_add(&cutter->spare, *draft);
    }
    curve_follow(&curve, &cutter->curve, (double)cutter->rows);
    curve_release(&cutter->curve);
    cutter->curve = curve;
    qsort(cutter->spare.items, cutter->spare.count, sizeof(struct draft), compare_drafts);
}

static void learn(struct cutter *cutter)
{
    const struct draft *first = &cutter->wanted.items[0];
    cutter->metadata_bytes = (double)first->size - payload_bytes(first);
    if (first->is_sample)
        learn_from_samples(cutter);
    else
        learn_from_files(cutter);
    cutter->wanted.count = 0;
}

static bool is_hopeless(const struct cutter *cutter)
{
    return cutter->metadata_bytes > HOPELESS_METADATA * (double)cutter->target_bytes;
}

/* Negative if the draft is too small, positive if it is too large, or else 0. */
static int judge(const struct cutter *cutter, const struct draft *draft)
{
    if (packer_meets_target(draft->size, draft_end(draft) == cutter->rows, cutter->target_bytes))
        return 0;
    return draft->size < cutter->target_bytes ? -1 : 1;
}

/* The first spare draft that starts at or after `row`. */
static size_t find_spare(const struct cutter *cutter, uint64_t row)
{
    size_t low = 0, high = cutter->spare.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (cutter->spare.items[middle].first < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What the drafts that start at one row have shown. */
struct attempts {
    size_t count;
    const struct draft *usable;
    uint64_t too_few, too_many; /* rows; the answer lies strictly between */
};

static struct attempts review(const struct cutter *cutter, uint64_t first)
{
    struct attempts attempts = {.too_many = cutter->rows - first + 1};
    const struct draft *under = NULL, *over = NULL;
    for (size_t i = find_spare(cutter, first); i < find_spare(cutter, first + 1); i++) {
        const struct draft *draft = &cutter->spare.items[i];
        int verdict = is_hopeless(cutter) ? 0 : judge(cutter, draft);
        attempts.count++;
        if (!verdict)
            attempts.usable = draft;
        else if (!over)
            *(verdict < 0 ? &under : &over) = draft;
    }
    attempts.too_few = under ? under->rows : 0;
    attempts.too_many = over ? over->rows : attempts.too_many;
    /* One row takes the file from too small to too large. */
    if (!attempts.usable && attempts.too_few + 1 == attempts.too_many)
        attempts.usable = under ? under : over;
    return attempts;
}

/* Where a file from `first` would end to be `ratio` times the target. */
static uint64_t estimate_end(const struct cutter *cutter, uint64_t first, double ratio)
{
    double payload = ratio * (double)cutter->target_bytes;
    payload -= is_hopeless(cutter) ? 0 : cutter->metadata_bytes;
    double before = curve_bytes_at(&cutter->curve, (double)first);
    uint64_t end = (uint64_t)round(curve_row_at(&cutter->curve, before + payload));
    return MAX(end, first + 1);
}

/* Leans towards the start of a good file that is already written, so that a miss is made up for by
 * its neighbours and does not move every later file. */
static uint64_t choose_end(const struct cutter *cutter, uint64_t first)
{
    uint64_t latest = estimate_end(cutter, first, 1 + LEEWAY);
    if (latest >= cutter->rows)
        return cutter->rows;
    uint64_t earliest = estimate_end(cutter, first, 1 - LEEWAY);
    uint64_t ideal = estimate_end(cutter, first, 1), reach = (ideal - first) / 4;
    size_t beyond = find_spare(cutter, ideal + reach + 1);
    for (size_t i = find_spare(cutter, ideal - reach); i < beyond; i++)
        if (!judge(cutter, &cutter->spare.items[i]))
            return MIN(MAX(cutter->spare.items[i].first, earliest), latest);
    return ideal;
}

static uint64_t choose_rows(const struct cutter *cutter, uint64_t first, struct attempts attempts)
{
    if (!cutter->curve.count)
        return cutter->rows;
    uint64_t end = attempts.count ? estimate_end(cutter, first, 1) : choose_end(cutter, first);
    if (attempts.count >= GUESSES) {
        /* With no draft too large yet, the far end of the gap is the end of all rows. */
        uint64_t middle = (attempts.too_few + attempts.too_many) / 2;
        end = first + (attempts.too_few ? MIN(middle, 2 * attempts.too_few) : middle);
    }
    return MIN(MAX(end - first, attempts.too_few + 1), attempts.too_many - 1);
}

static void want_files(struct cutter *cutter)
{
    size_t settled = cutter->files.count;
    uint64_t first = settled ? draft_end(&cutter->files.items[settled - 1]) : 0;
    while (first < cutter->rows) {
        struct attempts attempts = review(cutter, first);
        if (attempts.usable) {
            if (!cutter->wanted.count)
                list_add(&cutter->files, *attempts.usable);
            first = draft_end(attempts.usable);
            continue;
        }
        size_t progress = cutter->files.count - settled;
        if (cutter->round > BOUNDLESS_ROUNDS && cutter->wanted.count > 2 * progress)
            break;
        struct draft draft = {.first = first, .rows = choose_rows(cutter, first, attempts)};
        list_add(&cutter->wanted, draft);
        first = draft_end(&draft);
    }
}

void cutter_advance(struct cutter *cutter)
{
    if (cutter->wanted.count)
        learn(cutter);
    if (cutter->round++ == 0 && cutter->plain_bytes > cutter->target_bytes)
        want_samples(cutter);
    else
        want_files(cutter);
}

void cutter_release(struct cutter *cutter)
{
    free(cutter->wanted.items);
    free(cutter->files.items);
    free(cutter->spare.items);
    curve_release(&cutter->curve);
}
