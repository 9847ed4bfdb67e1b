"""seal and merge: tasks hash documents into sorted runs, and the runs merge into a manifest."""
