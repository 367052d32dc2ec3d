#!/bin/bash
# Runs a routelab command on all the nodes and cores of a Slurm job, or as a job array:
#
#   sbatch --nodes=4 --cpus-per-task=32 --mem=64G --time=4:00:00 routelab.sbatch run experiment.toml
#   sbatch --array=1-50 --mem=2G --time=4:00:00 routelab.sbatch run experiment.toml
#
# Shortly before its time is up, the job stops. Submit it again, and it does the rest.

#SBATCH --job-name=routelab
#SBATCH --signal=B:TERM@30
#SBATCH --no-kill

# Add your cluster's #SBATCH lines above, and any `module load` or `source .../activate` here.

# Each task of an array does one shard.
if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
  set -- "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
fi

# With exec, Slurm's signal reaches routelab.
exec routelab slurm "$@"
