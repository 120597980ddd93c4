#include "core/read/parquet_convoy.h"

#include "core/read/file_name.h"

#include <fcntl.h>

enum { SMALL_FILE_BYTES = 256 << 10, MAX_LENGTH = 128 };

void parquet_convoy_release(struct parquet_convoy *convoy)
{
    buffer_release(&convoy->tail.bytes);
    buffer_release(&convoy->sql);
}

void parquet_convoy_disband(struct parquet_convoy *convoy)
{
    convoy->length = convoy->expected.count = 0;
}

bool parquet_convoy_advance(struct parquet_convoy *convoy, const char *path)
{
    struct input_list *expected = &convoy->expected;
    bool is_next = path && expected->count && strcmp(expected->files->path, path) == 0;
    for (bool is_found = false; path && expected->count && !is_found; expected->count--)
        is_found = strcmp(expected->files++->path, path) == 0;
    if (!is_next || ++convoy->position >= convoy->length)
        convoy->length = 0;
    return convoy->length;
}

/* Returns 1 if it lent the file. One that cannot be read is left to fail in its own turn. */
static int lend_if_alike(struct parquet_convoy *convoy, const struct input_file *listed,
                         size_t slot, struct bytes schema, struct error *err)
{
    struct file_kind kind = file_kind_of(listed->path);
    if (listed->size > SMALL_FILE_BYTES || listed->content || kind.compression || kind.container ||
        input_format_of(convoy->table, listed->path) != INPUT_PARQUET)
        return 0;
    struct file file = {0};
    int result = file_open(&file, listed->path, O_RDONLY, err) == 0 &&
                 parquet_tail_load(&convoy->tail, &file, err) == 0 &&
                 bytes_equal(parquet_tail_schema(&convoy->tail).bytes, schema);
    if (result && sql_lend(convoy->session, slot, file.fd, err) < 0)
        result = -1;
    file_close(&file);
    return result;
}

int parquet_convoy_start(struct parquet_convoy *convoy, const struct parquet_tail *tail,
                         struct error *err)
{
    struct bytes schema = parquet_tail_schema(tail).bytes;
    if (!schema.size || tail->offset > SMALL_FILE_BYTES)
        return 0;
    struct buffer *sql = &convoy->sql;
    sql->size = 0;
    buffer_format(sql, "SELECT *, file_index FROM read_parquet(['%s'", sql_lent_path(0).text);
    size_t length = 1;
    for (; length < MAX_LENGTH && length <= convoy->expected.count; length++) {
        int is_lent =
            lend_if_alike(convoy, &convoy->expected.files[length - 1], length, schema, err);
        TRY(is_lent);
        if (!is_lent)
            break;
        buffer_format(sql, ", '%s'", sql_lent_path(length).text);
    }
    if (length == 1)
        return 0;
    buffer_format(sql, "], hive_partitioning = false)");
    TRY(sql_query(convoy->session, buffer_string(sql), err));
    struct schema columns = convoy->session->schema;
    if (schema_find(columns, "file_index") + 1 != (int)columns.count)
        return error_set(err, ERROR_USAGE, "a column hides the files' numbers");
    convoy->length = length;
    convoy->position = 0;
    convoy->has_rows_in_hand = false;
    return 1;
}

int parquet_convoy_next(struct parquet_convoy *convoy, struct error *err)
{
    struct sql_session *session = convoy->session;
    for (;;) {
        int found = convoy->has_rows_in_hand ? 1
                    : session->is_streaming  ? sql_next(session, err)
                                             : 0;
        if (found <= 0)
            return found;
        const uint64_t *numbers = sql_column(session, session->schema.count - 1).values;
        if (numbers[0] != numbers[session->rows - 1])
            return error_set(err, ERROR_USAGE, "DuckDB mixed the rows of two files");
        convoy->has_rows_in_hand = numbers[0] > convoy->position;
        if (numbers[0] >= convoy->position)
            return !convoy->has_rows_in_hand;
    }
}
