"""From the fields of a batch of documents to its label columns. `labeller.label` is the way in."""
