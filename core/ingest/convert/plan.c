/* Cuts inputs into splits by their sizes and the config alone, never by the number of workers, so
 * that the output's bytes do not depend on it. */
#include "core/ingest/convert/constants.h"
#include "core/ingest/convert/state.h"

enum {
    MIB = 1 << 20,
    MIN_SPLIT_BYTES = MIB,
    USUAL_SPLIT_BYTES = 16 * MIB,
    WIDE_SPLIT_BYTES = 64 * MIB,
    MAX_SPLIT_BYTES = 256 * MIB,
    SPLIT_BYTES_PER_COLUMN = 128 << 10, /* so that wide tables still get long row groups */
    FEW_SPLITS = 8,
    MANY_SPLITS = 4096,
    OPEN_COST_BYTES = 8 << 10,
    MAX_SPLIT_PORTIONS = 4096,
    SAMPLED_INPUTS = 256,
    SPLIT_COUNT_LIMIT = 10 * 1000 * 1000,
};

struct planner {
    struct conversion *conversion;
    uint64_t split_bytes;
    size_t filter;
    struct portion *portions; /* of the split being packed */
    size_t portion_count;
    uint64_t size;
};

/* A power of two, so that a small change to one input leaves the other inputs' splits as they
 * were, and their finished work usable. */
static uint64_t choose_split_bytes(uint64_t total, size_t columns)
{
    uint64_t usual =
        MIN(MAX(columns * SPLIT_BYTES_PER_COLUMN, USUAL_SPLIT_BYTES), WIDE_SPLIT_BYTES);
    uint64_t bytes = MAX(MIN(usual, total / FEW_SPLITS), total / MANY_SPLITS);
    return 1ULL << (63 - __builtin_clzll(MIN(MAX(bytes, MIN_SPLIT_BYTES), MAX_SPLIT_BYTES)));
}

static uint64_t input_size(const struct conversion *conversion, size_t input)
{
    const struct survey *survey = &conversion->surveys[input];
    return survey->done ? survey->size : conversion->request.inputs.files[input].size;
}

static uint64_t total_size(const struct conversion *conversion, const size_t *inputs, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += input_size(conversion, inputs[i]) + OPEN_COST_BYTES;
    return total;
}

/* Small files are not worth opening twice, so only a spread of them is surveyed, and any whose
 * name does not match naming_pattern: unless it is an archive, the run should stop before it
 * converts anything. */
static int survey(struct conversion *conversion, const size_t *inputs, size_t count, bool thorough,
                  struct error *err)
{
    const struct table_config *table = conversion->request.table;
    struct constants *constants = constants_create(table, err);
    if (!constants)
        return -1;
    uint64_t big = table->split_bytes
                       ? table->split_bytes
                       : choose_split_bytes(total_size(conversion, inputs, count), 0);
    size_t *chosen = memory_new(count, sizeof *chosen);
    struct survey_request request = {table, conversion->request.inputs, chosen, 0, thorough};
    for (size_t i = 0, stride = count / SAMPLED_INPUTS + 1; i < count; i++) {
        const struct input_file *file = &request.inputs.files[inputs[i]];
        const struct constant *list = NULL;
        size_t list_size = 0;
        if (thorough || i % stride == 0 || i + 1 == count || file->size > big ||
            constants_find(constants, file->path, NULL, &list, &list_size, err) < 0)
            chosen[request.chosen_count++] = inputs[i];
    }
    int result =
        survey_inputs(conversion->pool, &request, &conversion->arena, conversion->surveys, err);
    free(chosen);
    constants_destroy(constants);
    return result < 0 ? -1 : conversion_settle(conversion, err);
}

static void end_split(struct planner *planner)
{
    struct conversion *conversion = planner->conversion;
    if (!planner->portion_count)
        return;
    struct portion *portions =
        arena_new(&conversion->arena, planner->portion_count, sizeof *portions);
    memcpy(portions, planner->portions, planner->portion_count * sizeof *portions);
    conversion->splits = memory_grow(conversion->splits, &conversion->split_capacity,
                                     conversion->split_count + 1, sizeof *conversion->splits);
    conversion->splits[conversion->split_count++] = (struct split){
        .portions = portions,
        .portion_count = planner->portion_count,
        .size = planner->size,
        .filter = planner->filter,
        .cut = portions[0].span,
    };
    planner->portion_count = planner->size = 0;
}

static void add_members(struct planner *planner, size_t input, uint32_t first, uint32_t count,
                        uint64_t size)
{
    size += OPEN_COST_BYTES;
    if (planner->size + size / 2 > planner->split_bytes ||
        planner->portion_count == MAX_SPLIT_PORTIONS)
        end_split(planner);
    planner->size += size;
    if (planner->portion_count && planner->portions[planner->portion_count - 1].input == input)
        planner->portions[planner->portion_count - 1].member_count += count;
    else
        planner->portions[planner->portion_count++] =
            (struct portion){input, first, count, {0, UINT64_MAX, true}};
}

static void add_spans(struct planner *planner, size_t input, uint64_t size)
{
    uint64_t count = (size + planner->split_bytes - 1) / planner->split_bytes;
    uint64_t step = (size + count - 1) / count;
    end_split(planner);
    for (uint64_t begin = 0; begin < size; begin += step) {
        struct span span = {begin, begin + step < size ? begin + step : UINT64_MAX, begin == 0};
        planner->portions[planner->portion_count++] = (struct portion){input, 0, 1, span};
        planner->size = MIN(step, size - begin);
        end_split(planner);
    }
}

static void add_input(struct planner *planner, size_t input)
{
    const struct survey *survey = &planner->conversion->surveys[input];
    if (survey->splittable && survey->size > planner->split_bytes) {
        add_spans(planner, input, survey->size);
    } else if (survey->member_count > 1) {
        for (uint32_t member = 0; member < survey->member_count; member++)
            add_members(planner, input, member, 1, survey->member_sizes[member]);
    } else {
        add_members(planner, input, 0, ALL_MEMBERS, input_size(planner->conversion, input));
    }
}

static int compare_splits(const void *a, const void *b)
{
    const struct portion *left = ((const struct split *)a)->portions;
    const struct portion *right = ((const struct split *)b)->portions;
    if (left->input != right->input)
        return left->input < right->input ? -1 : 1;
    if (left->first_member != right->first_member)
        return left->first_member < right->first_member ? -1 : 1;
    return (left->span.end > right->span.end) - (left->span.end < right->span.end);
}

/* A split holds only neighbours, so that inputs read in a later call can take their place in
 * order between those of this one. */
static void add_inputs(struct planner *planner, const size_t *inputs, size_t count)
{
    struct conversion *conversion = planner->conversion;
    planner->portions = memory_new(MAX_SPLIT_PORTIONS, sizeof *planner->portions);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && inputs[i] != inputs[i - 1] + 1)
            end_split(planner);
        add_input(planner, inputs[i]);
    }
    end_split(planner);
    free(planner->portions);
    if (conversion->split_count)
        qsort(conversion->splits, conversion->split_count, sizeof *conversion->splits,
              compare_splits);
}

int conversion_plan(struct conversion *conversion, const size_t *inputs, size_t count,
                    size_t filter, struct error *err)
{
    const struct table_config *table = conversion->request.table;
    TRY(survey(conversion, inputs, count, false, err));
    if (conversion->shape->missing_partition)
        TRY(survey(conversion, inputs, count, true, err));

    uint64_t total = total_size(conversion, inputs, count);
    struct planner planner = {
        .conversion = conversion, .split_bytes = table->split_bytes, .filter = filter};
    if (!planner.split_bytes)
        planner.split_bytes = choose_split_bytes(total, conversion->shape->schema.count);
    if ((total - count * OPEN_COST_BYTES) / planner.split_bytes > SPLIT_COUNT_LIMIT) {
        error_set(err, ERROR_USAGE, "table %s: split_size_mb gives more than %d tasks", table->name,
                  SPLIT_COUNT_LIMIT);
        return error_hint(err, "raise performance.split_size_mb, or leave it out");
    }
    add_inputs(&planner, inputs, count);
    return 0;
}
