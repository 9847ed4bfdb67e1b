"""Rows, documents and bytes, by lens or by condition."""
