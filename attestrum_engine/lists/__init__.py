"""Lists of URLs, domains, ids and files: reading one as it was saved, and the rows that it names."""
