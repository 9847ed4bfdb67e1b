"""The release, in a module of its own so that `--version` loads nothing else."""

VERSION = "0.2.0"
