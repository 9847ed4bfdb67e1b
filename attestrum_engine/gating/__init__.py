"""Policies: limits on what a corpus holds and on how it changes."""
