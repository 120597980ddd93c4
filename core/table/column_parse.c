#include "core/table/column_parse.h"

#include "core/table/quick_value.h"
#include "core/table/value.h"
#include "core/table/vector_number.h"

struct parse {
    struct column_cells in;
    const struct reading *reading;
    const struct notation *notation;
    evidence *seen;
    unsigned *forms;
    uint8_t *valid;
    char *values;
    uint32_t *rows; /* those to parse; the misfits overwrite the ones that are done */
    size_t row_count, misfit_count;
};

typedef unsigned (*quick_fn)(struct bytes text, const struct reading *reading, void *value);

static void drop_null_values(struct column_cells in, const struct notation *notation,
                             uint8_t *valid)
{
    for (size_t i = 0; i < notation->null_value_count; i++) {
        struct bytes null = bytes_of(notation->null_values[i]);
        char start[8] = {0};
        memcpy(start, null.data, MIN(null.size, sizeof start));
        uint64_t mask = word_mask((long)MIN(null.size, sizeof start));
        for (size_t row = 0; row < in.count; row++) {
            struct bytes text = column_cells_at(in, row);
            bool same =
                (text.size == null.size) & ((word_load(text.data) & mask) == word_load(start));
            if (null.size > sizeof start && same)
                same = bytes_equal(text, null);
            valid[row] &= !same;
        }
    }
}

void column_survey(struct column_cells cells, uint8_t *present, const struct reading *reading,
                   const struct notation *notation, evidence *seen)
{
    drop_null_values(cells, notation, present);
    if (reading->declared && type_is_text(reading->type))
        return;
    for (size_t row = 0; row < cells.count && !evidence_is_text(*seen); row++) {
        if (present[row])
            *seen = evidence_add(*seen, value_text(column_cells_at(cells, row), reading), reading,
                                 notation);
    }
}

static __attribute__((noinline)) void parse_slowly(struct parse *parse, uint32_t row)
{
    struct bytes text = value_text(column_cells_at(parse->in, row), parse->reading);
    size_t width = type_width(parse->reading->type);
    void *value = memset(parse->values + row * width, 0, width);
    enum value_outcome outcome = value_parse(text, parse->reading, parse->notation, value);
    if (outcome != VALUE_NULL)
        *parse->seen = evidence_add(*parse->seen, text, parse->reading, parse->notation);
    if (outcome == VALUE_MISFIT)
        parse->rows[parse->misfit_count++] = row;
    parse->valid[row] = outcome == VALUE_READ;
}

/* Under a date_format such as %Y%m%d, some numbers of a form are dates and some are not. */
static bool forms_decide(const struct parse *parse)
{
    return !parse->notation->date_format || !parse->reading->style.decimal ||
           !evidence_allows_dates(*parse->seen);
}

/* The first value of each form goes the slow way, which gives the evidence for all of them. */
ALWAYS_INLINE void parse_rows(struct parse *parse, quick_fn quick, size_t width)
{
    const struct column_cells in = parse->in;
    const struct reading reading = *parse->reading;
    const uint32_t *rows = parse->rows;
    char *values = parse->values;
    unsigned known_forms = *parse->forms;
    for (size_t i = 0, count = parse->row_count; i < count; i++) {
        uint32_t row = rows[i];
        unsigned form = quick(column_cells_at(in, row), &reading, values + row * width);
        if (__builtin_expect(!(form & known_forms), 0)) {
            parse_slowly(parse, row);
            if (parse->valid[row] && forms_decide(parse))
                known_forms |= form;
        }
    }
    *parse->forms = known_forms;
}

static bool is_moment(struct type type)
{
    return type.id == TYPE_DATE || type.id == TYPE_TIMESTAMP;
}

static bool has_quick_form(const struct reading *reading, const struct notation *notation)
{
    struct type type = reading->type;
    if (is_moment(type))
        return !type.nanoseconds &&
               !(notation->date_format && strstr(notation->date_format, "%Y-%d"));
    return type.id == TYPE_BOOLEAN || (reading->style.decimal && type_width(type) <= 8);
}

static void parse_by_type(struct parse *parse)
{
    switch (has_quick_form(parse->reading, parse->notation) ? parse->reading->type.id
                                                            : TYPE_COUNT) {
    case TYPE_BOOLEAN:
        parse_rows(parse, quick_boolean, 1);
        break;
    case TYPE_INTEGER:
        parse_rows(parse, quick_integer, 4);
        break;
    case TYPE_BIGINT:
        parse_rows(parse, quick_bigint, 8);
        break;
    case TYPE_FLOAT:
        parse_rows(parse, quick_float, 4);
        break;
    case TYPE_DOUBLE:
        parse_rows(parse, quick_double, 8);
        break;
    case TYPE_DECIMAL:
        parse_rows(parse, quick_decimal, 8);
        break;
    case TYPE_DATE:
        parse_rows(parse, quick_date, 4);
        break;
    case TYPE_TIMESTAMP:
        parse_rows(parse, quick_timestamp, 8);
        break;
    default:
        for (size_t i = 0; i < parse->row_count; i++)
            parse_slowly(parse, parse->rows[i]);
    }
}

/* Any value of a form gives the evidence for all of them. */
static void account_for(struct parse *parse, unsigned forms)
{
    char fraction[] = {'1', parse->reading->style.decimal, '2', '3', '4'};
    static const struct {
        enum value_form form;
        size_t size;
    } examples[] = {{FORM_PLAIN, 1}, {FORM_FRACTION, 3}, {FORM_FRACTION_OR_GROUPS, 5}};
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        if (forms & ~*parse->forms & examples[i].form)
            *parse->seen = evidence_add(*parse->seen, (struct bytes){fraction, examples[i].size},
                                        parse->reading, parse->notation);
    }
    *parse->forms |= forms;
}

/* Dates have no example in account_for, so one of them must first have gone the slow way. */
static bool suits_vectors(const struct parse *parse)
{
    return has_quick_form(parse->reading, parse->notation) && forms_decide(parse) &&
           (!is_moment(parse->reading->type) || *parse->forms & (FORM_PLAIN | FORM_TIME));
}

/* Lists the rows that the vector code leaves. Listing them first keeps scattered nulls from
 * costing a branch each. */
static void parse_by_vectors(struct parse *parse)
{
    struct vector_parse vector = {.in = parse->in,
                                  .reading = parse->reading,
                                  .values = parse->values,
                                  .valid = parse->valid,
                                  .left = parse->rows};
    if (suits_vectors(parse))
        vector_parse_numbers(&vector);
    account_for(parse, vector.forms);
    size_t count = vector.left_count;
    for (size_t row = vector.done; row < vector.in.count; row++) {
        vector.valid[row] &= vector.in.cells[row].size != 0; /* "" is null but in text */
        vector.left[count] = (uint32_t)row;
        count += vector.valid[row];
    }
    size_t width = type_width(parse->reading->type);
    if (count - vector.left_count < vector.in.count - vector.done)
        memset(parse->values + vector.done * width, 0, (vector.in.count - vector.done) * width);
    parse->row_count = count;
}

size_t column_parse(struct column *column, size_t first, struct column_cells cells,
                    const struct reading *reading, const struct notation *notation,
                    struct gathered gathered, uint32_t *misfits)
{
    uint8_t *valid = column->valid + first;
    void *values = (char *)column->values + first * type_width(column->type);
    if (type_is_text(column->type)) {
        column_survey(cells, valid, reading, notation, gathered.seen);
        texts_add_cells(&column->texts, cells.text, cells.cells, valid, cells.count, values);
        return 0;
    }
    drop_null_values(cells, notation, valid);
    struct parse parse = {cells,   reading, notation, gathered.seen, gathered.forms, valid, values,
                          misfits, 0,       0};
    parse_by_vectors(&parse);
    parse_by_type(&parse);
    return parse.misfit_count;
}
