#!/bin/bash
# An ingest on five nodes, inside a script of your own. From the project's folder:
#     sbatch ingest.sbatch
# fairway starts its ranks itself, so do not put srun in front of it.
#SBATCH --job-name=ingest
#SBATCH --nodes=5
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=32
#SBATCH --mem=100G
#SBATCH --time=04:00:00
# Go on without a node that fails.
#SBATCH --no-kill
# Warn this script five minutes before the limit. fairway then saves its work and exits, and the
# same script goes on from there when you submit it again.
#SBATCH --signal=B:USR1@300

# module load openmpi fairway

# exec makes fairway the process that Slurm warns.
exec fairway run --engine mpi
