/* Turns staged rows into a tree of files of the target size, on the pool. */
#pragma once

#include "core/ingest/assemble/layout.h"
#include "core/schedule/pool.h"

struct output_file {
    const char *path;      /* below the table's folder */
    const char *partition; /* as given to the sink: no salt level */
    uint64_t rows, size;
};

struct output_list {
    struct output_file *files;
    size_t count;
};

struct assembly {
    const char *table_name;
    const struct table_layout *layout;
    const struct bytes *receipts; /* in the order of their rows */
    size_t receipt_count;
    size_t partition_count; /* how many the receipts hold */
    /* Files that stay in the table: new ones continue their partition's part and salt numbers. */
    struct output_list kept;
    const char *tree_dir;  /* exists; on the table's file system */
    const char *draft_dir; /* exists, beside tree_dir: files are written here and renamed */
    bool is_last;          /* no table follows in this job: see struct phase */
};

/* On success every new file stands in tree_dir, synced with its folders, and is listed in `made`,
 * which is in order of path and lives in `arena`. A tree that an interrupted run began may hold
 * other files too. ERROR_DAMAGED means that staged work is lost. */
int assemble_files(struct pool *pool, const struct assembly *assembly, struct arena *arena,
                   struct output_list *made, struct error *err) MUST_CHECK;

extern const struct task_kind merge_task_kind, recut_task_kind, parquet_file_task_kind;
extern const struct task_kind hdf5_draft_task_kind, hdf5_file_task_kind;
