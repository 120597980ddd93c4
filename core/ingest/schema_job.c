#include "core/ingest/schema_job.h"

#include "core/base/file.h"
#include "core/ingest/convert/conversion.h"
#include "core/ingest/convert/preprocess.h"

void schema_spec_put(struct buffer *spec, const struct table_config *tables, size_t table_count)
{
    wire_put(spec, table_count);
    for (size_t i = 0; i < table_count; i++) {
        struct table_config table = tables[i];
        /* Without a header, the schema is what names the columns. */
        if (table.read.header)
            table.declared = (struct schema){0};
        table.partition_by = (struct string_list){0};
        table.validations = table_config_defaults.validations;
        table_config_put(spec, &table);
    }
}

static int infer_table(struct pool *pool, const struct table_config *table, struct arena *arena,
                       struct buffer *out, struct error *err)
{
    struct conversion_request request = {.table = table, .types_only = true};
    TRY(input_list_find(table, arena, &request.inputs, err));
    size_t count = request.inputs.count;
    if (count == 0)
        return input_list_refuse_empty(table, err);
    size_t *all = arena_new(arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = i;
    struct conversion *conversion = conversion_create(pool, &request);
    int result = conversion_read(conversion, all, count, NULL, err);
    if (result == 0) {
        buffer_format(out, "%s# %s: the narrowest types for every value in %zu file%s\n",
                      out->size ? "---\n" : "", table->name, count, plural(count));
        conversion_put_schema_file(conversion, out);
        conversion_report(conversion);
    }
    conversion_destroy(conversion);
    return result;
}

static int infer_tables(struct pool *pool, struct bytes spec, struct arena *arena,
                        struct buffer *out, struct error *err)
{
    struct wire in = wire_open(spec);
    for (size_t count = wire_get_count(&in); count > 0; count--) {
        const struct table_config *table = table_config_get(&in, arena);
        TRY(wire_check(&in, "the job's config", err));
        TRY(infer_table(pool, table, arena, out, err));
    }
    return file_replace(arena_format(arena, "%s/" SCHEMA_JOB_RESULT, pool_run_dir(pool)),
                        buffer_bytes(out), false, err);
}

static int drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct arena arena = {0};
    struct buffer out = {0};
    int result = infer_tables(pool, spec, &arena, &out, err);
    buffer_release(&out);
    arena_release(&arena);
    return result;
}

const struct job_kind schema_job_kind = {
    "schema", drive,
    (const struct task_kind *const[]){&preprocess_task_kind, &survey_task_kind, &convert_task_kind,
                                      NULL}};
