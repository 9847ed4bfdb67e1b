"""The manifest: its schema, the one reader and the one writer."""
