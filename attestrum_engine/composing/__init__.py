"""The one pass over a manifest that gives its root and the weight of each label."""
