"""Results as exact bytes. A report depends on its manifests and on nothing else."""
