"""One version's rows with every column, wherever it comes from, and selections of them."""
