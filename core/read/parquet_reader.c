#include "core/read/parquet_reader.h"

#include "core/base/installation.h"
#include "core/base/python_runner.h"
#include "core/table/calendar.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAGIC_BYTES = 4,

    COPY_BYTES = 1 << 20,
    SAMPLED_ROWS = 1000,
    JULIAN_DAY_OF_1970 = 2440588
};

void parquet_reader_release(struct parquet_reader *reader)
{
    names_release(&reader->names);
    free(reader->types);
    file_close(&reader->copy);
    parquet_convoy_release(&reader->convoy);
    buffer_release(&reader->tail.bytes);
    buffer_release(&reader->sql);
    buffer_release(&reader->lines);
}

/* What DuckDB refuses is the file's fault, and the name that it knows the file by means nothing. */
static int blame_file(struct error *err)
{
    if (err->kind != ERROR_USAGE)
        return -1;
    struct short_text lent = sql_lent_path(0);
    struct error cause = *err;
    size_t size = strlen(lent.text);
    for (char *at; (at = strstr(cause.message, lent.text));)
        memmove(mempcpy(at, "...", 3), at + size, strlen(at + size) + 1);
    cause.message[strcspn(cause.message, "\n")] = '\0';
    return error_set(err, strstr(cause.message, "Out of Memory") ? ERROR_FAILED : ERROR_DATA,
                     "cannot read it as Parquet: %s", cause.message);
}

/* The copy has no name, so that no crash can leave it behind. */
static int start_copy(struct parquet_reader *reader, struct error *err)
{
    TRY(folder_create(reader->table->temp_dir, err));
    char *path = string_format("%s/.parquet-%016" PRIx64, reader->table->temp_dir, unique_number());
    int result = file_open(&reader->copy, path, O_RDWR | O_CREAT | O_EXCL, err);
    unlink(path);
    free(path);
    return result;
}

/* From `file`, or if that is NULL from the source's member. */
static int copy_member(struct parquet_reader *reader, struct source *source,
                       const struct file *file, struct error *err)
{
    TRY(start_copy(reader, err));
    reader->lines.size = 0;
    char *room = buffer_reserve(&reader->lines, COPY_BYTES);
    for (uint64_t done = 0;;) {
        ssize_t got = file ? file_read_at(file, room, COPY_BYTES, done, err)
                           : source_read(source, room, COPY_BYTES, err);
        if (got <= 0)
            return (int)got;
        TRY(file_write(&reader->copy, (struct bytes){room, (size_t)got}, err));
        done += (uint64_t)got;
    }
}

/* Takes the session's first `count` columns. One that was seen to have a zone keeps it. */
static void note_columns(struct parquet_reader *reader, size_t count)
{
    struct schema schema = {reader->session->schema.fields, count};
    bool is_known = reader->names.count;
    reader->types = memory_resize(reader->types, count, sizeof *reader->types);
    for (size_t i = 0; i < count; i++) {
        bool is_zoned = is_known && reader->types[i].utc;
        reader->types[i] = schema.fields[i].type;
        reader->types[i].utc |= is_zoned;
        if (!is_known)
            names_add(&reader->names, bytes_of(schema.fields[i].name));
    }
    names_make_distinct(&reader->names);
    reader->can_split &= schema_find(schema, "file_row_number") < 0;
}

/* Starts on `columns` of the lent file. `rest` closes the call. */
static int scan(struct parquet_reader *reader, const char *columns, const char *rest,
                struct error *err)
{
    char *sql = string_format("SELECT %s FROM read_parquet('%s', hive_partitioning = false%s",
                              columns, sql_lent_path(0).text, rest);
    int result = sql_query(reader->session, sql, err);
    free(sql);
    if (result == 0)
        note_columns(reader, reader->session->schema.count);
    return result;
}

static int drain(struct sql_session *session, struct error *err)
{
    while (session->is_streaming)
        TRY(sql_next(session, err));
    return 0;
}

/* DuckDB reads BYTE_STREAM_SPLIT only for floats, and rounds wide decimals to doubles. PyArrow
 * writes a copy that has neither. */
static int recode(struct parquet_reader *reader, const struct file *file, const char *path,
                  struct error *err)
{
    struct file given = *file, spent = reader->copy;
    reader->copy = (struct file){0};
    char *entry = install_path(PYTHON_RUNNER_PATH);
    struct process child = {0};
    int result = start_copy(reader, err);
    struct process_options options = {.argv =
                                          (const char *[]){user_python(), entry, "recode", NULL},
                                      .in = given.fd,
                                      .out = reader->copy.fd};
    if (result == 0 && (process_start(&child, &options, err) < 0 || !process_wait(&child, -1) ||
                        child.exit.code)) {
        struct bytes wide = parquet_tail_schema(&reader->tail).wide_decimal;
        if (wide.data)
            error_set(err, ERROR_FAILED,
                      "%s: column %s has decimals of over %d digits. Only PyArrow can read them "
                      "exactly, up to 76 digits",
                      path, quoted_text(wide).text, DECIMAL_MAX_DIGITS);
        else
            error_set(err, ERROR_FAILED,
                      "%s has BYTE_STREAM_SPLIT columns that only PyArrow can read", path);
        result = error_hint(err, "name a Python that has PyArrow in $FAIRWAY_PYTHON");
    }
    process_release(&child);
    file_close(&spent);
    free(entry);
    return result;
}

static int lend_file(struct parquet_reader *reader, const struct file *file, struct error *err)
{
    TRY(sql_lend(reader->session, 0, file->fd, err));
    if (!parquet_tail_drop_nanosecond_zones(&reader->tail))
        return 0;
    /* The file as it is tells which columns have a zone. */
    TRY(scan(reader, "*", ") LIMIT 0", err));
    TRY(drain(reader->session, err));
    reader->can_split = false;
    if (file != &reader->copy)
        TRY(copy_member(reader, NULL, file, err));
    if (lseek(reader->copy.fd, (off_t)reader->tail.offset, SEEK_SET) < 0)
        return error_system(err, "cannot write %s", reader->copy.path);
    TRY(file_write(&reader->copy, buffer_bytes(&reader->tail.bytes), err));
    return sql_lend(reader->session, 0, reader->copy.fd, err);
}

/* The first row of the first row group that starts at or past `offset` in a member of `size`. */
static void put_boundary(struct buffer *sql, uint64_t offset, uint64_t size)
{
    buffer_format(sql,
                  "coalesce(min(first) FILTER (first * %" PRIu64 " >= total * %" PRIu64
                  "), min(total), 0)::BIGINT",
                  size, MIN(offset, size));
}

struct row_range {
    uint64_t first, end;
};

/* The reader's progress is in bytes, as for text: the rows' share of the member's `size`. */
static int find_rows(struct parquet_reader *reader, struct span span, uint64_t size,
                     struct row_range *rows, struct error *err)
{
    struct buffer *sql = &reader->sql;
    sql->size = 0;
    buffer_format(sql, "SELECT ");
    put_boundary(sql, span.begin, size);
    buffer_format(sql, ", ");
    put_boundary(sql, span.end, size);
    buffer_format(sql,
                  ", coalesce(min(total), 0)::BIGINT "
                  "FROM (SELECT sum(row_group_num_rows) OVER (ORDER BY row_group_id) - "
                  "row_group_num_rows AS first, sum(row_group_num_rows) OVER () AS total "
                  "FROM parquet_metadata('%s') WHERE column_id = 0)",
                  sql_lent_path(0).text);
    TRY(sql_query(reader->session, buffer_string(sql), err));
    TRY(sql_next(reader->session, err));
    rows->first = *(const uint64_t *)sql_column(reader->session, 0).values;
    rows->end = *(const uint64_t *)sql_column(reader->session, 1).values;
    uint64_t total = *(const uint64_t *)sql_column(reader->session, 2).values;
    double row_bytes = (double)size / (double)MAX(total, 1);
    reader->progress.start = (uint64_t)((double)rows->first * row_bytes);
    reader->progress.stop = (uint64_t)((double)rows->end * row_bytes);
    return drain(reader->session, err);
}

static int start_span(struct parquet_reader *reader, const struct file *file, struct span span,
                      uint64_t size, struct error *err)
{
    TRY(lend_file(reader, file, err));
    bool is_whole = span.begin == 0 && span.end == UINT64_MAX;
    if (is_whole && reader->can_split) {
        int has_convoy = parquet_convoy_start(&reader->convoy, &reader->tail, err);
        if (has_convoy < 0 && err->kind == ERROR_USAGE) {
            parquet_convoy_disband(&reader->convoy);
            return start_span(reader, file, span, size, err);
        }
        if (has_convoy > 0)
            note_columns(reader, reader->session->schema.count - 1);
        if (has_convoy != 0)
            return MIN(has_convoy, 0);
    }
    struct row_range rows = {0};
    if (!is_whole)
        TRY(find_rows(reader, span, size, &rows, err));
    struct buffer *sql = &reader->sql;
    sql->size = 0;
    if (is_whole)
        buffer_format(sql, reader->is_sampling ? ") LIMIT %d" : ")", SAMPLED_ROWS);
    else
        buffer_format(sql,
                      ", file_row_number = true) WHERE file_row_number >= %" PRIu64
                      " AND file_row_number < %" PRIu64,
                      rows.first, rows.end);
    return scan(reader, is_whole ? "*" : "* EXCLUDE (file_row_number)", buffer_string(sql), err);
}

static int start(struct parquet_reader *reader, struct source *source, struct span span,
                 struct error *err)
{
    names_release(&reader->names);
    file_close(&reader->copy);
    if (reader->is_sampling && drain(reader->session, err) < 0 && err->kind != ERROR_USAGE)
        return -1;
    /* The name does not tell, since pandas calls plain files NAME.parquet.gzip. */
    const struct member *member = source_member(source);
    const struct file *file = source_file(source);
    char magic[MAGIC_BYTES] = {0};
    TRY(file_read_at(file, magic, sizeof magic, 0, err));
    reader->can_split = !member->name && memcmp(magic, PARQUET_MAGIC, sizeof magic) == 0;
    if (!reader->can_split) {
        TRY(copy_member(reader, source, NULL, err));
        file = &reader->copy;
    }
    TRY(parquet_tail_load(&reader->tail, file, err));
    struct parquet_schema schema = parquet_tail_schema(&reader->tail);
    reader->has_int96 = schema.has_int96;
    reader->has_one_row_group = schema.has_one_row_group;
    if (!schema.wide_decimal.data) {
        if (start_span(reader, file, span, member->size, err) == 0)
            return 0;
        if (err->kind != ERROR_USAGE || !strstr(err->message, "BYTE_STREAM_SPLIT"))
            return -1;
    }
    reader->can_split = false;
    TRY(recode(reader, file, source_file(source)->path, err));
    TRY(parquet_tail_load(&reader->tail, &reader->copy, err));
    return start_span(reader, &reader->copy, span, member->size, err);
}

int parquet_reader_start(struct parquet_reader *reader, struct source *source, struct span span,
                         struct error *err)
{
    reader->progress = (struct reader_progress){0};
    reader->source = source;
    bool is_file = !source_member(source)->name && span.begin == 0 && span.end == UINT64_MAX;
    if (parquet_convoy_advance(&reader->convoy, is_file ? source_file(source)->path : NULL))
        return 0;
    return start(reader, source, span, err) < 0 ? blame_file(err) : 0;
}

/* Spark writes the last few thousand years that it can hold with a negative Julian day, and DuckDB
 * takes the day for unsigned. Those times then come out 2^32 days late, modulo 2^64. */
static void mend_int96(struct parquet_reader *reader, size_t column)
{
    const uint64_t shift = (uint64_t)MICROS_PER_DAY << 32;
    const uint64_t span = (uint64_t)MICROS_PER_DAY * JULIAN_DAY_OF_1970;
    uint64_t *values = (uint64_t *)sql_column(reader->session, column).values;
    for (size_t row = 0; row < reader->session->rows; row++)
        if (INT64_MAX - (values[row] - shift) <= span)
            values[row] -= shift;
}

/* After a convoy has failed, the file in hand goes on alone, to show whether it was at fault. */
static int next_rows(struct parquet_reader *reader, struct error *err)
{
    if (!reader->convoy.length)
        return sql_next(reader->session, err);
    int found = parquet_convoy_next(&reader->convoy, err);
    if (found >= 0 || err->kind != ERROR_USAGE)
        return found;
    parquet_convoy_disband(&reader->convoy);
    TRY(start(reader, reader->source, (struct span){0, UINT64_MAX, true}, err));
    for (uint64_t passed = 0;; passed += reader->session->rows)
        if ((found = sql_next(reader->session, err)) <= 0 || passed >= reader->progress.lines)
            return found;
}

int parquet_reader_next(struct parquet_reader *reader, struct row_block *block, struct error *err)
{
    int found = next_rows(reader, err);
    if (found <= 0)
        return found < 0 ? blame_file(err) : 0;
    for (size_t i = 0; reader->has_int96 && i < reader->names.count; i++)
        if (type_equal(reader->types[i], (struct type){.id = TYPE_TIMESTAMP}))
            mend_int96(reader, i);
    reader->progress.has_int96 = reader->has_int96;
    size_t rows = reader->session->rows;
    reader->lines.size = 0;
    uint64_t *lines = (void *)buffer_reserve(&reader->lines, rows * sizeof *lines);
    for (size_t i = 0; i < rows; i++)
        lines[i] = ++reader->progress.lines;
    *block = (struct row_block){reader->session->message.data, rows, lines};
    return 1;
}
