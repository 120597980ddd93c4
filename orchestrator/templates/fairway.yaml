# `fairway run` ingests this project here; `fairway submit` does so as a Slurm job.
# Relative paths start at the project folder, the one that holds config/.
dataset_name: clinic
engine: local                   # or mpi, for many nodes

storage:
  root: data                    # tables go to data/processed/<table>
  format: parquet               # or hdf5

performance:
  target_file_size_mb: 128

# slurm:
#   account: mylab
#   partition: day
#   nodes: 2
#   cpus_per_node: 32
#   mem_per_node: 100G
#   time: "04:00:00"

tables:
  - name: visits
    root: data/raw
    path: "visits_*.csv"
    # The named groups become columns.
    naming_pattern: 'visits_(?P<state>[A-Z]{2})_(?P<year>\d{4})\.csv'
    partition_by: [state, year]
    # Types are inferred from every value. To fix them, see `fairway generate-schema`.
    validations:
      min_rows: 1
      check_nulls: [id, seen]
      check_unique: [id]
