#include "core/write/hdf5/items.h"

#include <math.h>

enum {
    ALWAYS_FIXED_BYTES = 1024,
    LONGEST_FIXED_BYTES = 8192,
    MOST_PADDING = 16, /* between the two, how many times the text the padded column may be */
};

static struct column_survey survey_texts(const struct column *column, struct selection rows)
{
    struct column_survey survey = {0};
    const struct buffer *all = &column->texts.bytes;
    bool may_hold_nul = all->size && memchr(all->data, 0, all->size);
    for (size_t i = 0; i < rows.count; i++) {
        struct bytes text = text_or_empty(column, selection_row(rows, i));
        survey.text_bytes += text.size;
        survey.longest = MAX(survey.longest, text.size);
        if (may_hold_nul && memchr(text.data, 0, text.size)) {
            survey.holds_nul = true;
            survey.ends_in_nul |= !text.data[text.size - 1];
        }
    }
    return survey;
}

static bool has_nulls(const struct column *column, struct selection rows)
{
    if (!rows.rows)
        return memchr(column->valid + rows.first, 0, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        if (!column->valid[rows.rows[i]])
            return true;
    return false;
}

void survey_put(struct buffer *out, const struct column *column, struct selection rows)
{
    struct column_survey survey = {0};
    if (column->type.id == TYPE_STRING)
        survey = survey_texts(column, rows);
    wire_put(out, survey.text_bytes);
    wire_put(out, survey.longest);
    wire_put(out, has_nulls(column, rows));
    wire_put(out, survey.holds_nul);
    wire_put(out, survey.ends_in_nul);
}

void survey_merge(struct column_survey *survey, struct wire *in)
{
    survey->text_bytes += wire_get(in);
    size_t longest = wire_get(in);
    survey->longest = MAX(survey->longest, longest);
    survey->has_nulls |= wire_get(in);
    survey->holds_nul |= wire_get(in);
    survey->ends_in_nul |= wire_get(in);
}

static bool is_very_long(const struct column_survey *survey, uint64_t rows)
{
    return survey->longest > LONGEST_FIXED_BYTES ||
           (survey->longest > ALWAYS_FIXED_BYTES &&
            survey->longest * rows > MOST_PADDING * survey->text_bytes);
}

void survey_choose_form(const struct column_survey *survey, uint64_t rows,
                        struct dataset_spec *spec)
{
    struct type type = spec->field->type;
    /* A last NUL would be taken for padding, and any NUL ends a string of variable length. */
    if (!type_is_text(type)) {
        spec->form = FORM_NUMBERS;
        spec->item_size = type_width(type);
    } else if (type.id == TYPE_BINARY || survey->ends_in_nul) {
        spec->form = FORM_VARIABLE_BYTES;
    } else if (is_very_long(survey, rows)) {
        spec->form = survey->holds_nul ? FORM_VARIABLE_BYTES : FORM_VARIABLE_TEXT;
    } else {
        spec->form = FORM_FIXED_TEXT;
        spec->item_size = MAX(survey->longest, 1);
    }
}

static void put_texts(const struct column *column, struct selection rows, size_t size, char *out)
{
    memset(out, 0, rows.count * size);
    for (size_t i = 0; i < rows.count; i++) {
        struct bytes text = text_or_empty(column, selection_row(rows, i));
        memcpy(out + i * size, text.data, text.size);
    }
}

/* A null float is NaN, so that a reader who overlooks the mask does not count a zero. */
static void put_numbers(const struct column *column, struct selection rows, size_t size, char *out)
{
    const char *values = column->values;
    if (rows.rows)
        for (size_t i = 0; i < rows.count; i++)
            memcpy(out + i * size, values + rows.rows[i] * size, size);
    else
        memcpy(out, values + rows.first * size, rows.count * size);
    if (column->type.id != TYPE_FLOAT && column->type.id != TYPE_DOUBLE)
        return;
    for (size_t i = 0; i < rows.count; i++) {
        if (column->valid[selection_row(rows, i)])
            continue;
        if (size == sizeof(float))
            memcpy(out + i * size, &(float){NAN}, sizeof(float));
        else
            memcpy(out + i * size, &(double){NAN}, sizeof(double));
    }
}

void items_append(const struct dataset_spec *spec, const struct column *column,
                  struct selection rows, struct buffer *out)
{
    char *at = buffer_reserve(out, rows.count * spec->item_size);
    out->size += rows.count * spec->item_size;
    if (spec->is_null_mask)
        for (size_t i = 0; i < rows.count; i++)
            at[i] = (char)!column->valid[selection_row(rows, i)];
    else if (spec->form == FORM_FIXED_TEXT)
        put_texts(column, rows, spec->item_size, at);
    else
        put_numbers(column, rows, spec->item_size, at);
}

struct bytes items_shuffle(struct bytes items, size_t item_size, struct buffer *room)
{
    size_t count = items.size / item_size;
    char *out = buffer_reserve(room, items.size);
    for (size_t byte = 0; byte < item_size; byte++)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            out[byte * count + i] = items.data[i * item_size + byte];
    return (struct bytes){out, items.size};
}
