#include "core/read/input_reader.h"

#include "core/read/json_reader.h"
#include "core/read/parquet_reader.h"

#include <stdlib.h>

struct input_reader {
    struct reader *text;
    struct json_reader json;
    struct parquet_reader parquet;
    struct sql_session session;
    struct member member;
    size_t rows; /* in the block */
};

struct input_reader *input_reader_create(const struct table_config *table,
                                         struct input_reader_options options)
{
    struct input_reader *reader = memory_new(1, sizeof *reader);
    reader->text = reader_create(table, options.on_bad_row, options.arg);
    reader->session.limits = (struct sql_limits){
        .threads = 1, .memory_bytes = options.memory_bytes, .stop = options.stop};
    reader->json.table = table;
    reader->json.on_bad_row = options.on_bad_row;
    reader->json.arg = options.arg;
    reader->json.records.session = &reader->session;
    reader->parquet = (struct parquet_reader){.table = table,
                                              .session = &reader->session,
                                              .is_sampling = options.is_sampling,
                                              .convoy = {table, .session = &reader->session}};
    return reader;
}

void input_reader_destroy(struct input_reader *reader)
{
    if (!reader)
        return;
    reader_destroy(reader->text);
    json_reader_release(&reader->json);
    parquet_reader_release(&reader->parquet);
    sql_release(&reader->session);
    free(reader);
}

static bool is_json(const struct input_reader *reader)
{
    return reader->member.format == INPUT_JSON;
}

static bool is_parquet(const struct input_reader *reader)
{
    return reader->member.format == INPUT_PARQUET;
}

void input_reader_expect(struct input_reader *reader, struct input_list files)
{
    parquet_convoy_disband(&reader->parquet.convoy);
    reader->parquet.convoy.expected = files;
}

int input_reader_start(struct input_reader *reader, struct source *source, struct span span,
                       struct error *err)
{
    reader->member = *source_member(source);
    if (!is_json(reader) && !is_parquet(reader))
        return reader_start(reader->text, source, span, err);
    reader->session.purpose = is_json(reader) ? "reading JSON" : "reading Parquet";
    if (!reader->session.child.pid)
        TRY(sql_check_available(reader->session.purpose, err));
    return is_json(reader) ? json_reader_start(&reader->json, source, span, err)
                           : parquet_reader_start(&reader->parquet, source, span, err);
}

bool input_reader_can_split(const struct input_reader *reader)
{
    if (is_parquet(reader))
        return reader->parquet.can_split && !reader->parquet.has_one_row_group;
    return reader->member.splittable && (!is_json(reader) || json_reader_can_split(&reader->json));
}

const char *const *input_reader_names(const struct input_reader *reader, size_t *count)
{
    if (!is_json(reader) && !is_parquet(reader))
        return reader_names(reader->text, count);
    const struct names *names = is_json(reader) ? &reader->json.names : &reader->parquet.names;
    *count = names->count;
    return names->items;
}

int input_reader_next(struct input_reader *reader, struct row_block *block, struct error *err)
{
    int found = is_json(reader)      ? json_reader_next(&reader->json, block, err)
                : is_parquet(reader) ? parquet_reader_next(&reader->parquet, block, err)
                                     : reader_next(reader->text, block, err);
    reader->rows = found > 0 ? block->rows : 0;
    return found;
}

const struct reader_progress *input_reader_progress(const struct input_reader *reader)
{
    return is_json(reader)      ? &reader->json.progress
           : is_parquet(reader) ? &reader->parquet.progress
                                : reader_progress(reader->text);
}

const struct type *input_reader_types(const struct input_reader *reader)
{
    return is_parquet(reader) ? reader->parquet.types : NULL;
}

struct sql_column input_reader_values(const struct input_reader *reader, size_t column)
{
    return sql_column(&reader->session, column);
}

bool input_reader_cells(struct input_reader *reader, size_t column, struct cell *cells,
                        uint8_t *present)
{
    if (!is_json(reader)) {
        reader_column(reader->text, column, cells, present);
        return false;
    }
    const struct json_column *from = &reader->json.columns[column];
    memcpy(cells, from->cells, reader->rows * sizeof *cells);
    memcpy(present, from->present, reader->rows);
    return from->has_strings;
}
