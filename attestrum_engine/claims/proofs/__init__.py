"""Proofs that a document is, or is not, under a root."""
