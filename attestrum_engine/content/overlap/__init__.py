"""Which probes, such as a benchmark's items or a book's paragraphs, the documents hold."""
