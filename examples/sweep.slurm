#!/bin/bash
# Which thread count and affinity is cheapest? Usage: sbatch sweep.slurm ./app input
#SBATCH --job-name=sweep
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --time=04:00:00
set -eu

cores=${CORES_PER_NODE:-128}
folder=sweep-$SLURM_JOB_ID
mkdir -p "$folder"
export OMP_PLACES=cores

# Repeats are the outer loop, so that a drift of the machine touches every configuration alike.
for repeat in 1 2 3; do
    for threads in 1 2 4 8; do
        for bind in close spread; do
            OMP_NUM_THREADS=$threads OMP_PROC_BIND=$bind PM_MPI_TAGS=threads=$threads,bind=$bind \
                srun --ntasks-per-node=$((cores / threads)) --cpus-per-task=$threads --hint=nomultithread \
                pm-mpi run -o "$folder/$threads-$bind-$repeat.h5" -- "$@" || echo "$threads $bind failed" >&2
        done
    done
done

pm-mpi compare "$folder"/*.h5
pm-mpi compare --html "$folder/compare.html" "$folder"/*.h5
