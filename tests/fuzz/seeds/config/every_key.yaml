dataset_name: claims
engine: pyspark
storage: {root: ~/data, processed: p, final_dir: c, temp: ../t, format: parquet, raw: r}
performance: {target_file_size_mb: 0.5, compression: zstd, max_records_per_file: null,
  split_size_mb: 8, salting: true, target_rows: 500_000}
slurm:
  {account: lab, nodes: 2, mem_per_node: 1.5G, time: 1-02:03:04, setup: [module load x],
   launcher: srun --mpi=pmix, sbatch_args: [--exclusive], max_requeues: 0,
   dynamic_allocation: {enabled: true, min_executors: 5, max_executors: 150}}
enrichment: {geocode: false}
validations: {min_rows: 1, level1: {check_nulls: [id]}, level2: {max_rows: 9}}
x-shared: &shared {root: "${HOME}/raw", format: csv}
tables:
  - <<: *shared
    name: visits
    path: "**/visits_*.csv"
    naming_pattern: 'visits_(?P<state>[A-Z]{2})\.csv'
    metadata: {source: registry}
    partition_by: [state]
    schema: {id: BIGINT, fee: "DECIMAL(9,2)"}
    rename: {a/b: c}
    read_options: {delim: "|", quote: none, header: true, skip: 0, encoding: latin-1, trim: no,
      null_values: ["-9", NULL], date_format: "%d/%m/%Y", decimal: ",", thousands: ".",
      on_bad_row: quarantine, max_bad_rows: 100}
    type_enforcement: {on_fail: null}
    write_mode: append
    validations:
      expected_columns: {columns: [id], strict: true}
      check_range: {fee: {min: 0, max: 5}}
      check_values: {state: [CT]}
      check_pattern: {id: '\d+'}
      check_unique: [id]
  - name: census
    archives: "*.zip"
    files: ["*.dat"]
    preprocess: {action: unzip}
    hive_partitioning: true
    output_layer: curated
    min_line_length: 4
    fixed_width_spec:
      record_type_filter: {position: 0, length: 1, value: P}
      columns: [{name: n, start: 1, length: 3, type: double, trim: true, implied_decimals: 1}]
