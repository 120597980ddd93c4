#include "core/ingest/convert/state.h"

/* Most inputs share their evidence with others, so each encoded census is merged once. */
static int merge_once(struct census *census, struct interner *merged, struct bytes encoded,
                      struct error *err)
{
    uint32_t known = merged->count;
    if (encoded.size == 0 || interner_add(merged, encoded) < known)
        return 0;
    return census_merge(census, encoded, err);
}

static int merge_inputs(struct conversion *conversion, struct interner *merged, struct error *err)
{
    for (size_t i = 0; i < conversion->request.inputs.count; i++) {
        const struct input_state *input = &conversion->inputs[i];
        TRY(merge_once(&conversion->census, merged, input->remembered, err));
        TRY(merge_once(&conversion->census, merged, conversion->surveys[i].evidence, err));
        for (size_t p = input->first_part; p < input->first_part + input->part_count; p++) {
            uint32_t number = conversion->parts[p].part->evidence;
            TRY(merge_once(&conversion->census, merged, conversion->evidence_set.items[number],
                           err));
        }
    }
    return 0;
}

int conversion_settle(struct conversion *conversion, struct error *err)
{
    struct interner merged = {0};
    census_release(&conversion->census);
    struct schema known = conversion->request.known;
    for (size_t i = 0; i < known.count; i++)
        census_add(&conversion->census,
                   (struct census_column){known.fields[i].name, .from_name = true});
    int result = merge_inputs(conversion, &merged, err);
    interner_release(&merged);
    shape_destroy(conversion->shape);
    conversion->shape = shape_create(conversion->request.table, &conversion->census);
    conversion->layout.stored =
        (struct schema){conversion->shape->schema.fields, conversion->shape->stored_count};
    return result;
}

static bool reads_alike(struct shape *now, const struct shape *before)
{
    for (size_t i = 0; i < before->schema.count; i++) {
        const struct census_column *column = &before->columns.columns[i];
        uint32_t at = census_find(&now->columns, column->name);
        if (at == INTERNER_ABSENT ||
            !readings_agree(&before->readings[i], &now->readings[at], column->seen, &now->notation))
            return false;
    }
    return true;
}

struct shape *conversion_shape_of(const struct conversion *conversion, const struct bytes *encoded,
                                  size_t count, struct error *err)
{
    struct interner merged = {0};
    struct census census = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = merge_once(&census, &merged, encoded[i], err);
    struct shape *shape = result == 0 ? shape_create(conversion->request.table, &census) : NULL;
    census_release(&census);
    interner_release(&merged);
    return shape;
}

int conversion_keeps_values(struct conversion *conversion, const struct bytes *earlier,
                            size_t count, struct error *err)
{
    struct shape *before = conversion_shape_of(conversion, earlier, count, err);
    if (!before)
        return -1;
    bool alike = reads_alike(conversion->shape, before);
    shape_destroy(before);
    return alike;
}
