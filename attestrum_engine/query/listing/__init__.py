"""Rows as they are given out: their columns, their texts, and hits with snippets."""
