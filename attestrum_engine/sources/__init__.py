"""Files to records to documents. Each format has one module in `formats`."""
