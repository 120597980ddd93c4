# The settings for everyone on a cluster. Copy it to etc/fairway/site.yaml under fairway's prefix,
# or name it in $FAIRWAY_SITE_CONFIG, and check it with `fairway doctor --launch`. Every key is
# optional; docs/site.md describes them.

# Defaults. A project's config beats them, and a flag beats both.
slurm:
  partition: day
  # account and qos have no default here, as they differ between users.
  # nodes: 1          # more would make the MPI engine everyone's default
  cpus_per_node: 48
  mem_per_node: 180G  # or mem_per_cpu
  time: "12:00:00"
  max_requeues: 3
  dynamic_allocation: {enabled: true, min_executors: 5, max_executors: 150, initial_executors: 5}

  # Shell lines that start each job, before the project's own.
  setup:
    - module load OpenMPI
  # Options for sbatch, before the project's own.
  sbatch_args:
    - --constraint=ib
  # What starts the MPI ranks.
  launcher: srun --mpi=pmix

  # The most workers that `fairway run` starts unasked outside an allocation.
  login_node_workers: 4

  # What `fairway plan` assumes of the cluster; see docs/sizing.md. These are the defaults.
  assume:
    filesystem_mb_per_s: 10000
    node_mb_per_s: 5000
    metadata_microseconds: 500
    cpu_percent: 100
    start_seconds: 5

# The most that anyone may ask for through fairway. More is refused, with the limit named.
limits:
  nodes: 16
  cpus_per_node: 48
  mem_per_node: 360G
  time: "2-00:00:00"
  login_node_workers: 8

# What `fairway apply` may use at each level: tasks of one job at once, and one user's jobs at once.
service_levels:
  HIGH: {workers: 16, qos: priority}
  BULK: {workers: 96, jobs: 1}
