"""Showing a document's text: wrapping, paging, hits and masks."""
