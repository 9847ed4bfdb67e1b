"""Reading from URLs, through fsspec. It is an extra, and is imported only when a URL is met."""
