# Defaults for everyone on a cluster. Install it as etc/fairway/site.yaml under fairway's prefix,
# or name it in $FAIRWAY_SITE_CONFIG. A project's config beats it, and a flag beats both.
slurm:
  partition: day
  cpus_per_node: 48
  mem_per_node: 180G
  time: "12:00:00"
  max_requeues: 3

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

# What `fairway apply` may use at each level: tasks of one job at once, and one user's jobs at once.
service_levels:
  HIGH: {workers: 16, qos: priority}
  BULK: {workers: 96, jobs: 1}
