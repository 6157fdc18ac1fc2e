"""A model at work: ranking candidates here, and as a file for somewhere else."""
