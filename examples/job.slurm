#!/bin/bash
#SBATCH --job-name=md
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=128
#SBATCH --time=00:20:00
# The meters cover whole nodes.
#SBATCH --exclusive

export PM_MPI_OUTPUT=energy-%J.h5
export PM_MPI_TAGS=compiler=gnu,case=liquid

srun ./md 10000
pm-mpi report "energy-$SLURM_JOB_ID".*.h5
