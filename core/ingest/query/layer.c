#include "core/ingest/query/layer.h"

#include "core/base/file.h"
#include "core/schedule/resources.h"

struct sql_limits sql_limits_of_host(const char *temp_dir)
{
    /* DuckDB's limit covers its buffers, which are most but not all of what it uses. */
    return (struct sql_limits){.threads = resources_cpus(),
                               .memory_bytes = resources_memory() / 10 * 7,
                               .temp_dir = temp_dir};
}

int sql_check_format(const char *table, enum output_format format, struct error *err)
{
    if (format != OUTPUT_HDF5)
        return 0;
    error_set(err, ERROR_USAGE, "table %s is stored as HDF5, which the SQL engine cannot read",
              table);
    return error_hint(err, "store it with format: parquet, or use `fairway apply` or h5py");
}

struct table_files table_files_of(struct store *store)
{
    const struct manifest *manifest = &store->manifest;
    const char **paths = arena_new(&store->arena, manifest->output_count, sizeof *paths);
    for (size_t i = 0; i < manifest->output_count; i++)
        paths[i] = manifest->outputs[i].path;
    return (struct table_files){store->folder, manifest->schema, manifest->stored_column_count,
                                (struct string_list){paths, manifest->output_count}};
}

static int check_readable(const struct store *store, struct error *err)
{
    const struct table_config *table = store->table;
    if (store->manifest.generation)
        return sql_check_format(table->name, store->manifest.format, err);
    TRY(sql_check_format(table->name, table->output.format, err));
    error_set(err, ERROR_FAILED, "table %s has not been built yet", table->name);
    return error_hint(err, "`fairway run` builds it");
}

int layer_create_view(struct sql_session *session, const char *name, size_t slot,
                      const struct table_config *table, struct error *err)
{
    struct store store;
    int result = store_inspect(&store, table, err) < 0 ? -1 : check_readable(&store, err);
    if (result == 0) {
        struct table_files files = table_files_of(&store);
        result = sql_create_view(session, name, slot, &files, err);
    }
    store_close(&store);
    return result;
}
