"""findings.json and findings.md, and the scan that writes them."""
