"""Running in an allocation of the Slurm scheduler."""
