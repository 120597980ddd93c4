#!/bin/bash
# An ingest on one node, with no MPI, and then a step of your own. From the project's folder:
#     sbatch pipeline.sbatch ./analyse.py data/processed
#SBATCH --job-name=pipeline
#SBATCH --nodes=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
set -e

# module load fairway

# Slurm warns the shell, which can pass a signal on only while its child runs in the background.
fairway run --engine local &
ingest=$!
trap 'kill -USR1 "$ingest"; wait "$ingest"' USR1
wait "$ingest"
trap - USR1

"$@"
