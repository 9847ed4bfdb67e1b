"""Reading from URLs. Its libraries are an extra, and are imported only when a URL is met."""
