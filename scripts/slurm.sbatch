#!/usr/bin/env bash
# One rank on each node, with a thread on each of its cores:  sbatch scripts/slurm.sbatch CONFIG.toml DIR
# Needs a montecount built with --features mpi. If the time runs out, submit it again: it goes on from DIR.
#SBATCH --job-name=montecount
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --requeue
set -euo pipefail

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_ON_NODE" montecount run "$1" -o "$2"
