#include "core/ingest/convert/state.h"

/* Most inputs share their evidence with others, so each encoded census is merged once. */
static int merge_once(struct conversion *conversion, struct interner *merged, struct bytes encoded,
                      struct error *err)
{
    uint32_t known = merged->count;
    if (encoded.size == 0 || interner_add(merged, encoded) < known)
        return 0;
    return census_merge(&conversion->census, encoded, err);
}

static int merge_inputs(struct conversion *conversion, struct interner *merged, struct error *err)
{
    for (size_t i = 0; i < conversion->request.inputs.count; i++) {
        const struct input_state *input = &conversion->inputs[i];
        TRY(merge_once(conversion, merged, input->remembered, err));
        TRY(merge_once(conversion, merged, conversion->surveys[i].evidence, err));
        for (size_t p = input->first_part; p < input->first_part + input->part_count; p++) {
            uint32_t number = conversion->parts[p].part->evidence;
            TRY(merge_once(conversion, merged, conversion->evidence_set.items[number], err));
        }
    }
    return 0;
}

int conversion_settle(struct conversion *conversion, struct error *err)
{
    struct interner merged = {0};
    census_release(&conversion->census);
    int result = merge_inputs(conversion, &merged, err);
    interner_release(&merged);
    shape_destroy(conversion->shape);
    conversion->shape = shape_create(conversion->request.table, &conversion->census);
    conversion->layout.stored =
        (struct schema){conversion->shape->schema.fields, conversion->shape->stored_count};
    return result;
}
