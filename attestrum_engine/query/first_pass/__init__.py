"""What one pass over the manifests leaves in memory: the cube, copies and changes."""
