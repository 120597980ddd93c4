#include "core/ingest/convert/shape.h"

/* Every column in the table's order, before partition columns move to the end. */
struct draft {
    struct census columns;
    struct reading *readings;
};

static struct reading fixed_reading(const struct fixed_column *column, struct reading reading)
{
    if (column->typed && !reading.declared)
        reading = (struct reading){.type = column->type, .declared = true};
    bool whole = reading.type.id == TYPE_INTEGER || reading.type.id == TYPE_BIGINT;
    if (column->implied_decimals && (whole || !reading.declared)) {
        uint32_t digits = MIN(MAX(column->length, column->implied_decimals), DECIMAL_MAX_DIGITS);
        reading.declared = true;
        reading.type = (struct type){
            .id = TYPE_DECIMAL, .precision = digits, .scale = column->implied_decimals};
    }
    reading.fixed_width = reading.declared;
    reading.implied_decimals = column->implied_decimals;
    return reading;
}

static void draft_declared(struct draft *draft, const struct table_config *table)
{
    struct census_column blank = {.from_name = true};
    for (size_t i = 0; i < table->declared.count; i++) {
        blank.name = table->declared.fields[i].name;
        draft->readings[census_add(&draft->columns, blank)] =
            (struct reading){.type = table->declared.fields[i].type, .declared = true};
    }
    for (size_t i = 0; i < table->fixed.column_count; i++) {
        blank.name = table->fixed.columns[i].name;
        for (size_t r = 0; r < table->rename.count; r++) {
            if (name_matches(table->rename.items[r].key, table->fixed.columns[i].name))
                blank.name = table->rename.items[r].value;
        }
        struct reading *reading = &draft->readings[census_add(&draft->columns, blank)];
        *reading = fixed_reading(&table->fixed.columns[i], *reading);
    }
}

static void draft_found(struct draft *draft, const struct census *census, bool from_name)
{
    for (size_t i = 0; i < census_count(census); i++) {
        if (census->columns[i].from_name == from_name)
            census_add(&draft->columns, census->columns[i]);
    }
}

static void place_column(struct shape *shape, const struct draft *draft, uint32_t at)
{
    shape->readings[census_add(&shape->columns, draft->columns.columns[at])] = draft->readings[at];
}

static void place_columns(struct shape *shape, struct draft *draft, struct string_list partition_by)
{
    size_t count = census_count(&draft->columns);
    bool *is_partition = memory_new(count + partition_by.count, sizeof *is_partition);
    for (size_t i = 0; i < partition_by.count; i++) {
        struct census_column blank = {.name = partition_by.items[i], .from_name = true};
        uint32_t at = census_add(&draft->columns, blank);
        is_partition[at] = true;
        if (at >= count)
            shape->missing_partition = partition_by.items[i];
    }
    for (uint32_t at = 0; at < count; at++) {
        if (!is_partition[at])
            place_column(shape, draft, at);
    }
    shape->stored_count = census_count(&shape->columns);
    for (size_t i = 0; i < partition_by.count; i++)
        place_column(shape, draft, census_find(&draft->columns, partition_by.items[i]));
    free(is_partition);
}

static void put_reading(struct buffer *out, const struct reading *reading)
{
    type_put(out, reading->type);
    wire_put(out, (unsigned char)reading->style.decimal);
    wire_put(out, (unsigned char)reading->style.thousands);
    wire_put(out, reading->order);
    wire_put(out, reading->declared ? reading->doubt : DOUBT_NONE);
}

static void settle_columns(struct shape *shape)
{
    size_t count = census_count(&shape->columns);
    const struct census_column *columns = shape->columns.columns;
    struct field *fields = arena_new(&shape->arena, count, sizeof *fields);
    struct buffer identity = {0};
    for (size_t i = 0; i < count; i++)
        shape->has_decimal_commas |= evidence_has_decimal_comma(columns[i].seen, &shape->notation);
    for (size_t i = 0; i < count; i++) {
        reading_settle(&shape->readings[i], columns[i].seen, &shape->notation,
                       shape->has_decimal_commas);
        reading_widen(&shape->readings[i], columns[i].seen, columns[i].typing);
        fields[i] = (struct field){columns[i].name, shape->readings[i].type};
        wire_put_string(&identity, columns[i].name);
        put_reading(&identity, &shape->readings[i]);
    }
    shape->schema = (struct schema){fields, count};
    shape->digest = digest_bytes(buffer_bytes(&identity));
    buffer_release(&identity);
}

struct shape *shape_create(const struct table_config *table, const struct census *census)
{
    struct shape *shape = memory_new(1, sizeof *shape);
    size_t most = table->declared.count + table->fixed.column_count + census_count(census) +
                  table->partition_by.count;
    struct draft draft = {.readings = arena_new(&shape->arena, most, sizeof *draft.readings)};
    shape->readings = arena_new(&shape->arena, most, sizeof *shape->readings);
    shape->notation =
        notation_of(table->read.decimal, table->read.thousands, table->read.date_format);
    shape->notation.null_values = table->read.null_values.items;
    shape->notation.null_value_count = table->read.null_values.count;

    draft_declared(&draft, table);
    draft_found(&draft, census, false);
    draft_found(&draft, census, true);
    place_columns(shape, &draft, table->partition_by);
    settle_columns(shape);
    census_release(&draft.columns);
    return shape;
}

void shape_destroy(struct shape *shape)
{
    if (!shape)
        return;
    census_release(&shape->columns);
    arena_release(&shape->arena);
    free(shape);
}

void shape_take_evidence(struct shape *shape, const struct shape *from)
{
    for (size_t i = 0; i < shape->schema.count; i++)
        shape->columns.columns[i].seen = from->columns.columns[i].seen;
    shape->has_decimal_commas = from->has_decimal_commas;
}

bool shape_withstands(const struct shape *shape, size_t column, evidence more)
{
    const struct reading *now = &shape->readings[column];
    struct reading then = {.type = now->type, .declared = now->declared};
    reading_settle(&then, evidence_merge(shape->columns.columns[column].seen, more),
                   &shape->notation, shape->has_decimal_commas);
    return !then.doubt && !now->doubt && then.type.id == now->type.id && then.order == now->order &&
           then.style.decimal == now->style.decimal && then.style.thousands == now->style.thousands;
}
