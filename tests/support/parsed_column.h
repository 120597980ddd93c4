/* One column taken through inference and parsing, for the value tests and their fuzz target. */
#pragma once

#include "core/table/column_parse.h"
#include "core/table/value.h"

struct parsed_column {
    struct buffer text;
    struct cell *cells;
    size_t count;
    struct reading reading;
    evidence surveyed, gathered; /* value by value; while parsing */
    struct batch *batch;
    uint32_t *misfits;
    size_t misfit_count;
};

static inline void parsed_column_cut(struct parsed_column *parsed, struct bytes values, char mark)
{
    static const char padding[TEXT_PADDING] = {0};
    buffer_append(&parsed->text, padding, sizeof padding);
    buffer_append(&parsed->text, values.data, values.size);
    buffer_append(&parsed->text, padding, sizeof padding);
    parsed->cells = memory_new(values.size + 1, sizeof *parsed->cells);
    for (uint32_t at = 0, start = 0; at <= values.size; at++) {
        if (at == values.size || values.data[at] == mark) {
            parsed->cells[parsed->count++] = (struct cell){TEXT_PADDING + start, at - start};
            start = at + 1;
        }
    }
}

static inline void parsed_column_read(struct parsed_column *parsed, struct bytes values, char mark,
                                      struct reading reading, const struct notation *notation)
{
    *parsed = (struct parsed_column){.reading = reading};
    parsed_column_cut(parsed, values, mark);
    struct column_cells cells = {parsed->text.data, parsed->cells, parsed->count};
    uint8_t *present = memory_new(parsed->count, 1);
    for (size_t row = 0; row < parsed->count; row++)
        present[row] = parsed->cells[row].size > 0;
    column_survey(cells, present, &reading, notation, &parsed->surveyed);
    reading_settle(&parsed->reading, parsed->surveyed, notation, false);

    parsed->batch = batch_create((struct schema){&(struct field){"c", parsed->reading.type}, 1});
    batch_reserve(parsed->batch, parsed->count);
    memcpy(parsed->batch->columns[0].valid, present, parsed->count);
    parsed->misfits = memory_new(parsed->count, sizeof *parsed->misfits);
    /* In two blocks, since what the first shows opens quicker ways for the second. */
    unsigned forms = 0;
    for (size_t first = 0, count = 1; first < parsed->count;
         first += count, count = parsed->count - 1) {
        uint32_t *misfits = parsed->misfits + parsed->misfit_count;
        size_t found = column_parse(&parsed->batch->columns[0], first,
                                    (struct column_cells){cells.text, cells.cells + first, count},
                                    &parsed->reading, notation,
                                    (struct gathered){&parsed->gathered, &forms}, misfits);
        for (size_t i = 0; i < found; i++)
            misfits[i] += (uint32_t)first;
        parsed->misfit_count += found;
    }
    free(present);
}

/* An inferred type holds every value, both ways of gathering evidence agree, and each value is
 * what the general parser makes of it. */
static inline bool parsed_column_is_consistent(const struct parsed_column *parsed,
                                               const struct notation *notation)
{
    const struct column *column = &parsed->batch->columns[0];
    size_t width = type_width(column->type);
    bool same =
        parsed->surveyed == parsed->gathered && (parsed->reading.declared || !parsed->misfit_count);
    for (size_t row = 0; row < parsed->count && same; row++) {
        struct bytes cell = {parsed->text.data + parsed->cells[row].start, parsed->cells[row].size};
        if (type_is_text(column->type)) {
            same = !column->valid[row] || bytes_equal(column_text(column, row), cell);
            continue;
        }
        int128 value = 0;
        bool is_read = value_parse(value_text(cell, &parsed->reading), &parsed->reading, notation,
                                   &value) == VALUE_READ;
        same = is_read == column->valid[row] &&
               memcmp(&value, (const char *)column->values + row * width, width) == 0;
    }
    return same;
}

static inline void parsed_column_release(struct parsed_column *parsed)
{
    buffer_release(&parsed->text);
    batch_destroy(parsed->batch);
    free(parsed->cells);
    free(parsed->misfits);
}
