"""`make bench`: each job timed as a whole process, beside its baseline in the same run."""
