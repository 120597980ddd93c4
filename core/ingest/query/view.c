#include "core/ingest/query/view.h"

#include "core/base/file.h"
#include "core/ingest/convert/hive.h"
#include "core/read/names.h"
#include "core/sql/quote.h"

#include <fcntl.h>

enum { PRINTED_ROWS = 1 << 17, PRINTED_BYTES = 32 << 20 };

/* DuckDB decodes the values in folders' names, but not the keys. */
static void put_folder_key(struct buffer *sql, const char *name)
{
    struct buffer folder = {0};
    hive_folder_put(&folder, name, NULL);
    *strchr(buffer_string(&folder), '=') = '\0';
    sql_put_name(sql, folder.data);
    buffer_release(&folder);
}

static void put_columns(struct buffer *sql, const struct table_files *files)
{
    for (size_t i = 0; i < files->schema.count; i++) {
        struct field field = files->schema.fields[i];
        buffer_format(sql, "%s", i ? ", " : "");
        if (!files->paths.count) {
            buffer_format(sql, "NULL::");
            sql_put_type(sql, field.type);
        } else if (i < files->stored_count) {
            sql_put_name(sql, field.name);
        } else {
            put_folder_key(sql, field.name);
        }
        buffer_format(sql, " AS ");
        sql_put_name(sql, field.name);
    }
}

static void put_scan(struct buffer *sql, const struct table_files *files, size_t slot)
{
    struct buffer path = {0};
    buffer_format(sql, " FROM read_parquet([");
    for (size_t i = 0; i < files->paths.count; i++) {
        path.size = 0;
        buffer_format(&path, "%s/%s", sql_lent_path(slot).text, files->paths.items[i]);
        buffer_format(sql, "%s", i ? ", " : "");
        sql_put_text(sql, buffer_string(&path));
    }
    buffer_release(&path);
    bool is_partitioned = files->stored_count < files->schema.count;
    buffer_format(sql, "], hive_partitioning = %s",
                  is_partitioned ? "true, hive_types = {" : "false");
    for (size_t i = files->stored_count; i < files->schema.count; i++) {
        put_folder_key(sql, files->schema.fields[i].name);
        buffer_format(sql, ": '");
        sql_put_type(sql, files->schema.fields[i].type);
        buffer_format(sql, "'%c", i + 1 < files->schema.count ? ',' : '}');
    }
    buffer_format(sql, ")");
}

static int lend_folder(struct sql_session *session, size_t slot, const char *path,
                       struct error *err)
{
    struct file folder;
    TRY(file_open(&folder, path, O_RDONLY | O_DIRECTORY, err));
    int result = sql_lend(session, slot, folder.fd, err);
    file_close(&folder);
    return result;
}

int sql_create_view(struct sql_session *session, const char *name, size_t slot,
                    const struct table_files *files, struct error *err)
{
    TRY(lend_folder(session, slot, files->folder, err));
    struct buffer sql = {0};
    /* The host's zone must not decide what day an instant falls on. */
    buffer_format(&sql, "SET TimeZone = 'UTC'; CREATE OR REPLACE VIEW %s AS SELECT ", name);
    put_columns(&sql, files);
    if (files->paths.count)
        put_scan(&sql, files, slot);
    else
        buffer_format(&sql, " WHERE false");
    int result = sql_execute(session, buffer_string(&sql), err);
    buffer_release(&sql);
    return result;
}

static int print_rows(struct sql_session *session, struct printer *printer, struct batch *batch,
                      struct error *err)
{
    int found = 0;
    while ((found = sql_next(session, err)) > 0) {
        sql_take_rows(session, batch);
        if (batch->rows >= PRINTED_ROWS || batch_bytes(batch) >= PRINTED_BYTES) {
            TRY(printer_add(printer, batch, err));
            batch_clear(batch);
        }
    }
    TRY(found);
    TRY(printer_add(printer, batch, err));
    return printer_finish(printer, err);
}

/* Readers of Parquet, JSON and XML lose one of two columns that share a name. */
static struct schema distinct_columns(struct schema schema, struct names *names)
{
    struct field *fields = arena_new(&names->arena, schema.count, sizeof *fields);
    for (size_t i = 0; i < schema.count; i++)
        names_add(names, bytes_of(schema.fields[i].name));
    names_make_distinct(names);
    for (size_t i = 0; i < schema.count; i++)
        fields[i] = (struct field){names->items[i], schema.fields[i].type};
    return (struct schema){fields, schema.count};
}

int sql_print(struct sql_session *session, struct print_target target, struct error *err)
{
    struct names names = {0};
    struct schema schema = distinct_columns(session->schema, &names);
    struct batch *batch = batch_create(schema);
    struct printer *printer = printer_create(target, schema, session->holds_json, err);
    int result = printer ? print_rows(session, printer, batch, err) : -1;
    printer_destroy(printer);
    batch_destroy(batch);
    names_release(&names);
    return result;
}
