"""Checking a manifest against its corpus. Start with `resealing.py`."""
