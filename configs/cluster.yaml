# A large ingest for `fairway submit`: MPI on five nodes, staging on the scratch file system.
dataset_name: claims
engine: mpi

storage:
  root: data
  temp: $SCRATCH/fairway        # every node must see it

performance:
  target_file_size_mb: 256
  compression: zstd

slurm:
  account: mylab
  partition: day
  nodes: 5
  cpus_per_node: 32
  mem_per_node: 100G
  time: "08:00:00"
  setup:
    - module load OpenMPI
  dynamic_allocation: {min_executors: 5, max_executors: 150}

validations:
  min_rows: 1

tables:
  - name: claims
    root: data/raw
    path: "**/claims_*.csv.gz"
    naming_pattern: 'claims_(?P<state>[A-Z]{2})_(?P<year>\d{4})\.csv\.gz'
    partition_by: [state, year]
    schema:
      claim_id: BIGINT
      seen: DATE
      zip: STRING
      fee: DECIMAL(9,2)
    read_options:
      null_values: ["-9999"]
      on_bad_row: quarantine
      max_bad_rows: 1000
    validations:
      check_unique: [claim_id]
      check_range: {fee: {min: 0}}
      check_pattern: {zip: '\d{5}'}
