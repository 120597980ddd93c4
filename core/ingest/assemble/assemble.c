#include "core/ingest/assemble/assemble.h"

#include "core/ingest/assemble/hdf5_files.h"
#include "core/ingest/assemble/merge.h"
#include "core/ingest/assemble/parquet_files.h"
#include "core/ingest/assemble/recut.h"

static int assemble_parquet(struct pool *pool, const struct assembly *assembly,
                            struct catalog *catalog, struct file_plan *plan,
                            struct output_list *made, struct error *err)
{
    if (!table_layout_encodes_early(assembly->layout))
        TRY(recut_pieces(pool, assembly, catalog, err));
    parquet_files_plan(assembly->layout, catalog, plan);
    return file_plan_run(plan, pool, &parquet_file_task_kind, made, err);
}

static int assemble_hdf5(struct pool *pool, const struct assembly *assembly,
                         const struct catalog *catalog, struct file_plan *plan,
                         struct output_list *made, struct error *err)
{
    TRY(hdf5_files_plan(pool, assembly, catalog, plan, err));
    return file_plan_run(plan, pool, &hdf5_file_task_kind, made, err);
}

int assemble_files(struct pool *pool, const struct assembly *assembly, struct arena *arena,
                   struct output_list *made, struct error *err)
{
    struct catalog catalog = {0};
    struct file_plan *plan = file_plan_create(assembly, arena);
    int result = merge_shares(pool, assembly, &catalog, err);
    if (result == 0) {
        catalog_sort(&catalog, assembly->kept);
        result = assembly->layout->output.format == OUTPUT_HDF5
                     ? assemble_hdf5(pool, assembly, &catalog, plan, made, err)
                     : assemble_parquet(pool, assembly, &catalog, plan, made, err);
    }
    file_plan_destroy(plan);
    catalog_release(&catalog);
    return result;
}
